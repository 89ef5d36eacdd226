import pytest
from hypothesis import given
from hypothesis import strategies as st

from spanwright import InputError
from spanwright.apps.redaction import Correction, Redactor
from spanwright.apps.redaction.planning import plan
from spanwright.apps.redaction.planning.finder import Finder
from spanwright.apps.redaction.planning.views import normalize_spacing
from spanwright.formats.passages import apply_edits


@pytest.mark.parametrize(
    ("name", "mask"),
    [
        ("陈望舒", "陈某"),
        ("欧阳望舒", "欧阳某"),
        ("欧望舒", "欧某"),
        ("艾力江·玉山", "艾某"),
        ("司马义·玉山", "司某"),
        ("Jonas Weller", "J"),
    ],
)
def test_the_style_of_article_9(redact, name, mask):
    assert redact(f"本院查明，{name}已付款。", name) == f"本院查明，{mask}已付款。"


@pytest.mark.parametrize(
    ("mention", "masked"),
    [
        ("陈　望　舒", "陈某"),
        ("陈望\n舒", "陈某\n"),
        ("陈望\r\n　　舒", "陈某\r\n　　"),
        ("陈\u200b望\xa0舒", "陈某"),
        ("陈<b>望舒</b>", "陈某<b></b>"),
        ("陈&nbsp;望舒", "陈某&nbsp;"),
        ("%E9%99%88%E6%9C%9B%E8%88%92", "陈某"),
        ("&#38472;&#x671B;\\u8212", "陈某"),
        ("陈**望舒**", "陈某**"),
        ("青山区陈望舒五金店", "青山区陈某五金店"),
    ],
)
def test_a_name_found_once_goes_everywhere(redact, mention, masked):
    assert redact(f"陈望舒起诉。后{mention}撤诉。", "陈望舒") == f"陈某起诉。后{masked}撤诉。"


def test_a_name_that_is_only_ever_broken_is_found(redact):
    assert redact("后陈望\n舒撤诉。", "陈望舒") == "后陈某\n撤诉。"


@given(
    st.lists(st.sampled_from(["", " ", "\n", "　", "\u200b", "\t", "\r\n", "\ufeff"]), min_size=2, max_size=2)
)
def test_no_gap_hides_a_name(gaps):
    text = "与陈{}望{}舒签约".format(*gaps)
    view = normalize_spacing(text)
    [(start, end, _)] = Finder(["陈望舒"]).find(view.text)
    assert apply_edits(text, [(*view.to_original(start, end), "")]) == "与签约"


def test_people_who_would_collide_are_numbered_past_the_masks_in_the_text(redact):
    text = "张望舒、张岚与张某1、李某、李青禾争吵。张岚先走。"
    assert redact(text, "张望舒", "张岚", "李青禾") == "张某2、张某3与张某1、李某、李某1争吵。张某3先走。"


def test_a_number_does_not_run_into_an_amount(redact):
    assert redact("张望舒给付张岚5000元。", "张望舒", "张岚") == "张某1给付张某2 5000元。"


def test_masks_in_the_text_stay(redact):
    text = "张某、王某某、李某甲、朱*斌、马XX到庭。"
    assert redact(text, "张某", "王某某", "李某甲", "朱*斌", "马XX") == text


def test_aliases_share_their_owners_mask(redact):
    text = "陈望舒（曾用名陈小舟、林远，绰号“石猴”）到案。林远即石猴。"
    assert redact(text, "陈望舒") == "陈某（曾用名陈某、陈某，绰号“陈某”）到案。陈某即陈某。"


def test_the_alias_of_a_masked_person_goes(redact):
    assert "小舟" not in redact("陈某，男，又名陈小舟，农民。", "陈某")


def test_officers_stay_and_unknown_roles_go(redact):
    assert redact("刘岚到庭。审判长孙立群", "刘岚", 孙立群="court") == "刘某到庭。审判长孙立群"


def test_a_party_with_an_officers_name_goes_everywhere(redact):
    assert redact("被告孙立群未到庭。审判长孙立群", 孙立群="court") == "被告孙某未到庭。审判长孙某"


def test_the_prosecutions_clerk_is_not_the_courts(redact):
    assert "周晴" not in redact("检察员吴桐、书记员周晴出庭支持公诉。", "吴桐", 周晴="court")


def test_a_name_inside_an_officers_stays_only_there(redact):
    assert redact("张华明知有误。审判长张华明", "张华", 张华明="court") == "张某明知有误。审判长张华明"


def test_a_part_of_an_officers_name_is_no_officer(redact):
    assert (
        redact("艾力江到庭。审判长玉山·艾力江", "艾力江", **{"玉山·艾力江": "court"})
        == "艾某到庭。审判长玉山·艾力江"
    )


def test_courts_and_statutes_keep_a_word_that_is_also_a_name(redact):
    text = "金华、华人向金华市中级人民法院上诉，引用《中华人民共和国民法典》。"
    assert redact(text, "金华", "华人") == text.replace("金华、华人", "金某、华某")


def test_an_everyday_word_is_a_name_only_where_it_is_introduced(redact):
    assert redact("有当事人陈述为证。", "陈述") == "有当事人陈述为证。"
    assert redact("被告陈述，男，农民。", "陈述") == "被告陈某，男，农民。"


def test_a_surname_alone_is_masked(redact):
    text = "郭青禾抓住郭的衣领，邵先生劝阻。任何主张均不成立。"
    assert redact(text, "郭青禾") == "郭某抓住郭某的衣领，邵某先生劝阻。任何主张均不成立。"


@pytest.mark.parametrize(
    "text",
    [
        "被告人努尔古丽，女，农民。",
        "法定代表人：JONASWELLER，董事长。",
        "某基金（委派代表：毛青禾）。",
        "其叔叔杨青禾因此起诉。",
    ],
)
def test_the_policy_finds_people_whom_the_model_missed(redact, text):
    assert not any(name in redact(text) for name in ("努尔古丽", "JONAS", "毛青禾", "杨青禾"))


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("被告：JONAS WELLER（约纳斯·韦勒），男。WELLER即韦勒。", "被告：J（J），男。J即J。"),
        ("伙同“阿强”、“滑皮”（均在逃）盗窃。", "伙同“阿某”、“滑某”（均在逃）盗窃。"),
        ("被执行人白雪、江山、尼玛，均未到庭。", "被执行人白某、江某、尼某，均未到庭。"),
        ("致原告房屋、电器受损。", "致原告房屋、电器受损。"),
        ("被告劉嵐，女。被告歐陽望舒，男。", "被告劉○○，女。被告歐陽○○，男。"),
    ],
)
def test_foreigners_nicknames_and_lists_that_the_model_missed(redact, text, masked):
    assert redact(text) == masked


def test_the_model_reads_wrapped_lines_as_one(knowing):
    class NoContextAtALinesStart(knowing):
        def __call__(self, text, threshold=0.4):
            return super().__call__(text if "铺主何应东" in text else "", threshold)

    text = "经调查询问周边商户，掌握该水果店的铺主\n何应东有吸烟习惯。"
    assert Redactor(NoContextAtALinesStart({"何应东": None})).redact(text).text == text.replace("应东", "某")


def test_an_unlikely_span_is_masked_if_it_looks_like_a_name(knowing):
    model = knowing({"杜建国": None, "左胸部": None}, scores={"杜建国": 0.1, "左胸部": 0.1})
    assert Redactor(model).redact("杜建国打其左胸部。").text == "杜某打其左胸部。"


def test_a_weak_span_that_recurs_like_a_brand_is_left_unless_it_looks_like_a_name(knowing):
    model = knowing({"滕王阁": None, "杜建国": None}, scores={"滕王阁": 0.5, "杜建国": 0.5})
    assert Redactor(model).redact("杜建国卖滕王阁酒。" * 20).text == "杜某卖滕王阁酒。" * 20


def test_a_name_does_not_swallow_the_next_word_of_a_title(redact):
    assert redact("张云民间借贷案。被告张云未到庭。", "张云", "张云民") == "张某民间借贷案。被告张某未到庭。"
    assert (
        redact("张云、张云民间借贷案。张云民到庭。", "张云", "张云民") == "张某1、张某2间借贷案。张某2到庭。"
    )


def test_a_known_surname_stays_in_a_place_or_a_word(redact):
    text = "张青禾、陈望舒被送往张家港市，据其陈述，有人捅刺陈数刀，致张受伤。"
    assert (
        redact(text, "张青禾", "陈望舒")
        == "张某、陈某被送往张家港市，据其陈述，有人捅刺陈某数刀，致张某受伤。"
    )


def test_other_languages_get_placeholders(redact):
    text = "Jonas Brown met Ann Weller. BROWN, in a brown coat, wrote to ann@example.org. "
    text += "[PERSON_1] and Anna left."
    assert redact(text, "Jonas Brown", "Ann Weller") == (
        "[PERSON_2] met [PERSON_3]. [PERSON_2], in a brown coat, wrote to [EMAIL_ADDRESS_1]. "
        "[PERSON_1] and Anna left."
    )


def test_decomposed_accents_are_the_same_name(redact):
    assert redact("Józef Żak i Jo\u0301zef Z\u0307ak.", "Józef Żak") == "[PERSON_1] i [PERSON_1]."


def test_placeholders_on_request(redact):
    text = "陈望舒（电话13912345678）诉刘岚。"
    assert (
        redact(text, "陈望舒", "刘岚", style="placeholder")
        == "[PERSON_1]（电话[PHONE_NUMBER_1]）诉[PERSON_2]。"
    )


def test_masks_point_into_the_input(knowing, judgment):
    masks = Redactor(knowing({"陈望舒": "party"})).redact(judgment).masks
    assert all(judgment[mask.start : mask.end] == mask.text for mask in masks)
    assert {(mask.replacement, mask.role) for mask in masks if mask.text == "陈望舒"} == {("陈某", "party")}


def test_a_missed_occurrence_fails_the_text(knowing, monkeypatch):
    masks = plan.RedactionPlan.masks
    monkeypatch.setattr(plan.RedactionPlan, "masks", lambda self, text: masks(self, text)[:1])
    with pytest.raises(InputError, match="could still be read"):
        Redactor(knowing({"陈望舒": None})).redact("陈望舒起诉，陈 望 舒撤诉。")


def test_corrections_have_the_last_word(redact):
    corrections = [
        Correction("mask", "孙立群"),
        Correction("mask", "乙肝"),
        Correction("mask", "蓝鲸项目", replacement="某项目"),
        Correction("keep", "马蹄"),
        Correction("keep", "刘岚路"),
        Correction("keep", "0571-88886666"),
    ]
    text = "刘岚患乙肝，在刘岚路卖马蹄，参与蓝鲸项目，电话0571-88886666。审判长孙立群"
    assert (
        redact(text, "刘岚", "马蹄", corrections=corrections, 孙立群="court")
        == "刘某患×××，在刘岚路卖马蹄，参与某项目，电话0571-88886666。审判长孙某"
    )


def test_a_documents_own_correction_overrules_the_general_one(knowing):
    corrections = [Correction("keep", "刘岚", "a.txt"), Correction("mask", "刘岚")]
    redactor = Redactor(knowing({}), corrections=corrections)
    assert [redactor.redact("刘岚到庭。", name).text for name in ("a.txt", "b.txt")] == [
        "刘岚到庭。",
        "刘某到庭。",
    ]
