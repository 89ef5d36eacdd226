"""What a project file may say."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, NonNegativeInt, PositiveInt, model_validator

from spanwright.formats import ReadOptions
from spanwright.knowledge.declared import KnowledgeSettings
from spanwright.learners.catalog import LearnerSettings
from spanwright.model.loading import paths_of_model
from spanwright.settings import Label, Settings, as_list

Names = Annotated[tuple[str, ...], BeforeValidator(as_list)]
Labels = Annotated[tuple[Label, ...], BeforeValidator(as_list)]


class DataFile(Settings):
    """A file or a folder. A path alone stands for a table with only ``path``."""

    path: Path
    labels: Labels = ()
    format: str | None = None
    encoding: str | None = None
    text_field: Names = ()
    id_field: str | None = None
    fields: dict[str, str] = Field(default_factory=dict)  # by role, as in ReadOptions.field_names
    tag_names: Names = ()

    @model_validator(mode="before")
    @classmethod
    def _from_path(cls, value: Any) -> Any:
        return {"path": value} if isinstance(value, str | Path) else value

    def read_options(self, language: str | None) -> ReadOptions:
        return ReadOptions(
            self.format,
            self.encoding,
            self.text_field,
            self.id_field,
            language=language,
            field_names=tuple(self.fields.items()),
            tag_names=self.tag_names,
        )


DataFiles = Annotated[tuple[DataFile, ...], BeforeValidator(as_list)]


class DataSettings(Settings):
    gold: DataFiles = ()
    dev: DataFiles = ()
    raw: DataFiles = ()
    weak: DataFiles = ()


class TeacherSettings(Settings):
    """A model that labels raw text. Its name alone stands for a table with only ``model``."""

    model: str = Field(min_length=1)
    labels: Names = ()  # as for --label
    minutes: float = Field(default=20, gt=0, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, value: Any) -> Any:
        return {"model": str(value)} if isinstance(value, str | Path) else value


class TrainingSettings(Settings):
    strategy: Literal["complete", "joint", "staged", "merge", "bootstrap"] = "complete"
    seed: NonNegativeInt = 0
    rounds: NonNegativeInt = 1
    weak_epochs: PositiveInt = 2
    gold_epochs: PositiveInt = 12
    encoder_pieces: int = Field(default=70_000, ge=0, le=5_000_000)
    swap_mentions: bool = True
    italic_copies: Labels = ()
    hard_italic_copies: bool = False
    named_sentences_only: bool = False
    document_pass: bool = True
    report: bool = True
    report_folds: int = Field(default=3, ge=2)
    checkpoint: Path | None = None


def _language_code(tag: str) -> str:
    """The language of a tag such as zh-CN."""
    if not (match := re.fullmatch(r"([a-z]{2,3})([-_]\w+)*", tag.strip().lower())):
        raise ValueError("give the language's ISO 639 code, such as en, pl or zh")
    return match[1]


def _encoder_name(value: Any) -> bool | str:
    if isinstance(value, bool):
        return value
    if not isinstance(value, str | Path) or not str(value).strip():
        raise ValueError("give true, false, or an encoder's folder or name on Hugging Face, in quotes")
    return str(value)


class Project(KnowledgeSettings):
    """The settings of a whole project, with its recipe and the flags applied."""

    recipe: str | None = None
    about: str = ""
    language: Annotated[str, AfterValidator(_language_code)] | None = None
    pretrained: Annotated[bool | str, BeforeValidator(_encoder_name)] = False
    simplify_chinese: bool = False
    labels: Labels = ()
    rename: dict[Label, Label] = Field(default_factory=dict)
    data: DataSettings = DataSettings()
    teachers: Annotated[tuple[TeacherSettings, ...], BeforeValidator(as_list)] = ()
    learner: LearnerSettings = Field(default={}, validate_default=True)
    training: TrainingSettings = TrainingSettings()

    _file: Path | None = None

    @property
    def uses_pretrained(self) -> bool:
        """Whether training draws on an encoder. Other learners ignore the key, so one project suits all."""
        return bool(self.pretrained) and self.learner.takes_pretrained

    @property
    def italic_labels(self) -> tuple[str, ...]:
        """The labels to copy in italics. Without the feature, copies would teach that anything is a name."""
        return self.training.italic_copies if self.features.italics else ()

    def read_from(self, file: Path | None) -> Self:
        """Note the project's own file, which no output may replace either."""
        self._file = file
        return self

    @property
    def folder(self) -> Path | None:
        """The folder of the project's own file, if it has one."""
        return self._file.parent if self._file else None

    def with_checkpoint(self, path: Path | None) -> Self:
        return self.model_copy(update={"training": self.training.model_copy(update={"checkpoint": path})})

    def input_paths(self) -> list[Path]:
        """List the files and folders that the project reads, which no output may replace."""
        files = [file for _, of_kind in self.data for file in of_kind]
        paths = [each.path for each in (*files, *self.gazetteers, self.triggers)]
        paths += [path for each in self.teachers for path in paths_of_model(each.model)]
        return [
            path
            for path in (*paths, *self.wordnet.path, self.names.model, self.triggers.reviewed, self._file)
            if path
        ]
