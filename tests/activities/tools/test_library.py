import shutil

import pytest

from activities.inquiries.excerpts import read_sources
from activities.tools import library, ranking
from activities.tools.library.finding import find_passages
from activities.tools.library.passages import cut
from activities.tools.workspace import ToolError
from sklo.config.inputs import find_inputs
from sklo.errors import RunError
from tests.pages import SAMPLES

WORDED = {
    "cancelling subscriptions": "A subscription may be cancelled in writing.",
    "vypovedna lehota": "Dĺžka výpovednej lehoty je tri mesiace.",
    "Frist kündigen": "Die Kündigungsfrist beträgt vier Wochen.",
    "срок аренды": "Договор об аренде действует до истечения срока.",  # noqa: RUF001
    "vuokrasopimus": "Vuokrasopimuksen voi päättää kirjallisesti.",
    "解約の通知": "解約する場合は書面で通知してください。",
    "계약 해지": "계약을 해지하려면 서면으로 알려야 합니다.",
    "किराया": "किराये की राशि हर महीने देय है।",
    "إيجار": "يُدفع الإيجار كل شهر.",
    "web-07": "The host web-07 is down.",
    "web-70": "The host web-70 is up.",
}


@pytest.fixture
def docs(work):
    (folder := work / "docs").mkdir()
    (folder / "rent.md").write_text("# Rent\n\nThe rent is due on Mondays.\n")
    (folder / "keys.txt").write_text("Lost keys cost 40.\n")
    return folder


@pytest.fixture
def find(scope, docs):
    return lambda query, **config: find_passages(scope(config={"library": ["docs"], **config}), query).text


@pytest.mark.parametrize("query", WORDED)
def test_a_text_is_found_by_other_forms_of_its_words(query):
    texts = list(WORDED.values())
    scores = ranking.scores(texts, query)
    assert texts[scores.index(max(scores))] == WORDED[query] and max(scores) > ranking.TELLING


def test_a_query_is_only_ever_words():
    assert ranking.scores(["near or not", "b", "c"], 'NEAR(" OR * NOT')[0] > 0 and ranking.scores(["a"], "?!") == [0]


def test_passages_keep_every_line_and_its_number():
    lines = ["", "# One", *["A sentence that ends."] * 60, "", "long " * 500, "last"]
    found = [numbered for passage in cut("a", lines) for numbered in passage.numbered]
    assert all(text in lines[number - 1] for number, text in found)
    assert {number for number, _ in found} == {number for number, text in enumerate(lines, 1) if text}


def test_every_format_is_searched_and_what_cant_be_is_named(docs, find):
    for name in ("invoice.pdf", "locked.pdf", "deck.pptx"):
        shutil.copy(SAMPLES / name, docs)
    assert "docs/invoice.pdf:6: Pay by 3 May 2031." in find("paying in May").partition("\n\n")[0]
    assert find("zzz").splitlines() == [
        "No passage fits. Try other words.",
        "[Not searched: locked.pdf is encrypted. Save a copy without the password.]",
    ]


def test_the_index_follows_the_files(docs, find):
    assert find("lost key").startswith("docs/keys.txt:1: Lost keys cost 40.")
    (docs / "keys.txt").write_text("Lost keys cost 55.\n")
    assert find("lost key") == "docs/keys.txt:1: Lost keys cost 55."
    (docs / "keys.txt").rename(docs / "doors.txt")
    assert find("lost key") == "docs/doors.txt:1: Lost keys cost 55."


def test_hidden_files_secrets_and_links_out_are_never_found(work, docs, find):
    for path in (docs / "prod.env", docs / ".notes", work.parent / "outside.txt"):
        path.write_text("Lost keys cost 99.\n")
    (docs / "link.txt").symlink_to(work.parent / "outside.txt")
    assert "40" in find("lost keys") and "99" not in find("lost keys")
    assert "keys" not in find("lost keys", hidden=["keys.txt"])


def test_a_search_that_runs_out_of_time_says_so_and_the_next_goes_on(scope, docs):
    config = {"library": ["docs"]}
    assert "no time to read 2 files" in find_passages(scope(seconds=0, config=config), "rent").text
    assert find_passages(scope(config=config), "rent").shown == ["docs/rent.md"]


def test_a_library_is_read_only_but_for_an_artifact_that_its_pattern_fits(work, scope, docs):
    (work / "out.md").write_text("The rent is high.\n")
    workspace = scope(config={"library": ["**/*.md"], "artifacts": ["out.md"]}).workspace
    assert workspace.writable("out.md") and library.holders(workspace, ["rent"], 60) == ["docs/rent.md"]
    with pytest.raises(ToolError, match="in the library"):
        workspace.writable("docs/rent.md")


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ({"library": ["dogs"]}, "matches nothing"),
        ({"library": [".."]}, "outside work_dir"),
        ({"library": ["."]}, "writes to"),
        ({"library": ["docs"], "artifacts": ["docs/out.md"]}, "writes to"),
        ({"library": ["docs"], "hidden": ["docs/"]}, "is hidden"),
    ],
)
def test_a_library_that_cant_be_searched_is_refused_at_the_start(scope, docs, config, cause):
    with pytest.raises(RunError, match=cause):
        find_inputs(scope(config=config).workspace.config)


def test_a_small_model_is_shown_the_passages_that_fit_the_goal(scope, docs):
    workspace = scope(config={"library": ["docs"]}).workspace
    workspace.config = workspace.config.model_copy(update={"goal": "Rents due?"})
    excerpt = read_sources(workspace, [])
    assert [(line.path, line.number) for line in excerpt.lines] == [("docs/rent.md", 1), ("docs/rent.md", 3)]
    assert not excerpt.is_whole
