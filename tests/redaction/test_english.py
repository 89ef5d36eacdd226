"""The English policies, with a stand-in for the model so that each test is about the policy."""

import pytest

import spanwright
from spanwright.apps.redaction import Redactor
from spanwright.model.loading import SHIPPED


@pytest.fixture(scope="module")
def redactors():
    return {}


@pytest.fixture
def redact(knowing, redactors):
    """The redacted text. Each policy is compiled once."""

    def run(text, *names, policy="en-strict"):
        if policy not in redactors:
            redactors[policy] = Redactor(knowing({}), policy)
        redactors[policy].model = knowing(dict.fromkeys(names))
        return redactors[policy].redact(text).text.replace("PERSON_", "")

    return run


@pytest.mark.parametrize("label", ["PERSON", "PER"])
def test_an_english_model_gets_the_english_policy(knowing, label):
    model = knowing({"Tom Reed": None, "Ann Frost": None}, label)
    model.language = "en"
    result = Redactor(model).redact("Judge Ann Frost heard Tom Reed.")
    assert result.text == f"Judge Ann Frost heard [{label}_1]."


@pytest.mark.parametrize(
    ("text", "names", "expected"),
    [
        (
            "Ms Margaret Ellison and her brother David Ellison met. Ms Ellison spoke, and Mr Ellison took "
            "Margaret’s keys. David left M. Ellison alone.",
            ["Ms Margaret Ellison", "David Ellison", "M. Ellison"],
            "Ms [1] and her brother [2] met. Ms [1] spoke, and Mr [2] took [1]’s keys. [2] left [1] alone.",
        ),
        ("Mr Kevin Willis married Mrs Willis. Mr Willis left.", [], "Mr [1] married Mrs [2]. Mr [1] left."),
        ("Mr Ng and Mrs Ng paid. Mr Ng left.", [], "Mr [1] and Mrs [2] paid. Mr [1] left."),
        (
            "Ida Jane Berg-Olsen, or Ida Berg-Olsen, signed as BERG-OLSEN.",
            ["Ida Jane Berg-Olsen", "Ida Berg-Olsen"],
            "[1], or [1], signed as [1].",
        ),
        ("Mr Tom Reed Jr. sued Mr Tom Reed.", ["Tom Reed"], "Mr [1]. sued Mr [2]."),
        ("Mrs Eva Lind, née Okafor, met the Okafors.", [], "Mrs [1], née [1], met the [1]."),
        ("Mr S. Hall shall pay. Shall he?", [], "Mr [1] shall pay. Shall he?"),
        (
            "Ina wrote. In a week A.S. came as well.",
            ["Ina", "A.S."],
            "[1] wrote. In a week [2] came as well.",
        ),
        (
            "Will May came on 3 May 2020. Will you ask Will?",
            ["Will May"],
            "[1] came on 3 May 2020. Will you ask [1]?",
        ),
        ("Ms A and X spoke to the Claimant.", ["Ms A", "X", "Claimant"], "Ms A and X spoke to the Claimant."),
        ("Dear Priya,\nYes.\nKind regards,\nOmar\n", [], "Dear [1],\nYes.\nKind regards,\n[2]\n"),
        ("Dear Sir or Madam,\nYours faithfully,\nAcme Ltd\n", [], None),
    ],
)
def test_each_person_has_one_placeholder(redact, text, names, expected):
    assert redact(text, *names) == (expected or text)


@pytest.mark.parametrize(
    "text",
    [
        "Before:\nMRS JUSTICE FROST DBE\nMrs Justice Frost: I agree with Reed LJ.",
        "District Judge Ann Frost and HHJ Tom Reed KC heard it, as Frost J notes.",
        "a Chamber composed of:\nMrs\nAnn Frost, President,\nMr\nJ.-P. Reed, judges,\nHaving deliberated",
        "Ann Frost, United States District Judge.",
        "See Frost v Reed [2001] UKHL 4. The test in Frost is met.",
        "It follows Frost v. Ohio, 392 U.S. 1 (1968), and Reed and Others v. Italy [GC], no. 1234/56, § 7.",
        "As was said in R (Frost) v Secretary of State for Health [2022] EWHC 9 and Re Reed [1999] Ch 1.",
    ],
)
def test_judges_and_cited_cases_stay(redact, text):
    assert redact(text, *(["Ann Frost"] if "Ann" in text else ["Frost"]), "Reed") == text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Judge Frost heard Mr Frost.", "Judge Frost heard Mr [1]."),
        ("Judge Ann Frost saw Ann cry.", "Judge Ann Frost saw [1] cry."),
        ("Tom Frost lost before Judge Frost. Frost appeals.", "[1] lost before Judge Frost. [1] appeals."),
        ("She told the Judge Tom Frost had lied.", "She told the Judge [1] had lied."),
        (
            "Mr Frost lost before: see Frost v Acme [2020] EWHC 1.",
            "Mr [1] lost before: see [1] v Acme [2020] EWHC 1.",
        ),
        ("Frost v Acme [2024] EWHC 1\nFrost fell.", "[1] v Acme [2024] EWHC 1\n[1] fell."),
        (
            "CASE OF LIND v. NORWAY\n(Application no. 25711/04)",
            "CASE OF [1] v. NORWAY\n(Application no. 25711/04)",
        ),
    ],
)
def test_a_namesake_and_the_cases_own_parties_go(redact, text, expected):
    assert redact(text, *(name for name in ("Ann Frost", "Tom Frost") if name in text), "Frost") == expected


def test_the_court_policy_writes_initials_and_keeps_lawyers(redact):
    text = (
        "Ms Margaret Ellison and Mr Mark Eden were represented by Mr Omar Haddad, a lawyer. Mr Haddad called "
        "J.K. and Jan van Dijk. Mrs Haddad saw Ms Ellison."
    )
    assert redact(text, "Jan van Dijk", "J.K.", policy="en-court") == (
        "Ms M.E.1 and Mr M.E.2 were represented by Mr Omar Haddad, a lawyer. Mr O.H. called J.K. and J.D. "
        "Mrs H. saw Ms M.E.1."
    )
    text = "Omar Haddad KC appeared. Mr Haddad called Jan Dijk."
    assert redact(text, "Omar Haddad", "Jan Dijk", policy="en-court") == text.replace("Jan Dijk", "J.D")


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("She lives at <Flat 2, 14 Alder Close, Leeds LS6 2QT> now.", "ADDRESS"),
        ("Send it to <1200 N. Maple Ave, Apt 4B, Dayton, OH 45402>.", "ADDRESS"),
        ("He let <9a Mill Lane>, Otley, in 2019.", "ADDRESS"),
        ("It went to <Lindenstraße 12, 10969 Berlin>.", "ADDRESS"),
        ("It went to <Rose Cottage, Little Haven SA62 3UF>.", "ADDRESS"),
        ("My address is <PO Box 4471>.", "ADDRESS"),
        ("The postcode is <M1 4BT>.", "POSTCODE"),
        ("He was born in Leeds on <4th March 1985>.", "BIRTH_DATE"),
        ("DOB: <04/03/1985>", "BIRTH_DATE"),
        ("Her date of birth is <March 4, 1985>.", "BIRTH_DATE"),
        ("Try <07700 900123> tonight.", "PHONE_NUMBER"),
        ("Try <+44 (0)20 7946 0018>.", "PHONE_NUMBER"),
        ("Try <(202) 555-0142>.", "PHONE_NUMBER"),
        ("Write to <m.o'neil@example.co.uk>.", "EMAIL_ADDRESS"),
        ("It is <QQ 12 34 56 C>.", "ID_NUMBER"),
        ("It is <078-05-1120>.", "ID_NUMBER"),
        ("Passport no. <K44719>.", "ID_NUMBER"),
        ("Pay <GB82 WEST 1234 5698 7654 32> today.", "BANK_ACCOUNT"),
        ("Use sort code <20-00-00>.", "BANK_ACCOUNT"),
        ("Use <4111 1111 1111 1111>.", "BANK_ACCOUNT"),
        ("NHS number: <943 476 5919>", "PERSONAL_NUMBER"),
        ("He drove <AB12 CDE>.", "LICENCE_PLATE"),
        ("Quote <88213345> each time.", "LONG_NUMBER"),
    ],
)
def test_identifiers_go(redact, text, kind):
    before, rest = text.split("<")
    value, after = rest.split(">")
    assert redact(before + value + after) == f"{before}[{kind}_1]{after}"


def test_the_model_reads_a_wrapped_name_whole(redact):
    text = "In the spring of that year she lent the money to Tom\r\nReed, and Ann Reed paid."
    assert redact(text, "Tom Reed", "Ann Reed").endswith("to [1]\r\n, and [2] paid.")


def test_a_birth_date_goes_in_its_other_spellings(redact):
    assert redact("Born 4 March 1985. File of 04/03/1985, March 4th, 1985.").count("[BIRTH_DATE_1]") == 3


@pytest.mark.parametrize(
    "text",
    [
        "On 12 March 2019 the High Court awarded £1,250,000, EUR 2500000 and 3 500 000 euros for 2001-2005.",
        "Case No: BL-2020-000136, application no. 25711/04, [2008] 1 WLR 1970, pp. 1234-1240, §§ 120-125.",
        "Royal Courts of Justice\nStrand, London, WC2A 2LL\nDate: 03.02.2023",
        "Under section 170 Road Traffic Act 1988 and paragraph 4.2.1.3, on 3 May the account was 1,200.50.",
    ],
)
def test_amounts_dates_and_citations_stay(redact, text):
    assert redact(text) == text


def test_the_shipped_model_is_small_and_redacts_a_note():
    assert sum(path.stat().st_size for path in (SHIPPED / "en-judgments").iterdir()) < 10_000_000
    note = "Spoke to Siobhan today. Her neighbour Wojciech Nowak saw it, and the Council has been told."
    assert spanwright.redact("en-judgments", note).text == (
        "Spoke to [PERSON_1] today. Her neighbour [PERSON_2] saw it, and the Council has been told."
    )
