import json
from types import SimpleNamespace

import pytest
from scipy.stats import spearmanr

from calibrant.errors import InputError
from calibrant.operations.score_table import calibrate

LOCAL_CALLER = SimpleNamespace(is_remote=False)
PEOPLE = [(1, 2), (5, 5), (3, 4), (2, 2), (4, 5), None, None, (5, 3)]
JUDGE = [1, 5, 4, 3, 4, 5, 2, 2]
ROWS = [
    {"id": f"r{n}", "judges": {"gpt": score}}
    | ({"human": {"ann": pair[0], "bo": pair[1]}} if pair else {})
    for n, (pair, score) in enumerate(zip(PEOPLE, JUDGE, strict=True))
]


def flat(header, separator=",", spell=str, blank=""):
    lines = [
        separator.join([f"r{n}", *(map(spell, pair) if pair else [blank] * 2), spell(score)])
        for n, (pair, score) in enumerate(zip(PEOPLE, JUDGE, strict=True))
    ]
    return "\n".join([header, *lines])


def figures(report):
    return {key: value for key, value in report.items() if key != "notes"}


def report_on(project, name, content, *arguments):
    return project.json("calibrate", project.write(name, content), *arguments)


def test_the_report_has_the_contracts_keys_and_needs_no_store(project):
    report = report_on(project, "s.jsonl", ROWS, "--scale", "1:5")
    [judge], [corrected] = report["rho_per_judge"], report["corrected"]
    assert (judge["judge"], judge["n"], report["recommended_default_judge"]) == ("gpt", 6, None)
    rated = [(sum(pair), score) for pair, score in zip(PEOPLE, JUDGE, strict=True) if pair]
    assert judge["rho"] == pytest.approx(spearmanr(rated).statistic)
    assert judge["interval"][0] < judge["rho"] and 0 < judge["kappa"] < 1
    assert corrected["estimate"] == pytest.approx((41 / 12 - 1) / 4)
    assert corrected["raw"] == (26 / 8 - 1) / 4 and "random sample" in report["notes"][0]
    assert not list(project.folder.rglob("*.db")) + list(project.folder.rglob("*.sqlite*"))
    routed = calibrate(LOCAL_CALLER, rows=ROWS, scale="1:5")
    assert figures(json.loads(routed.model_dump_json())) == figures(report)


NAMED = ["--human", "ann", "--human", "bo", "--judge", "gpt"]


@pytest.mark.parametrize(
    ("content", "arguments"),
    [
        (flat("id,ann,bo,gpt"), NAMED),
        (flat("id,human.ann,human.bo,judges.gpt", blank="N/A"), []),
        (flat("Ratings\n\nID;ann;bo;gpt", ";", lambda score: f"{score},0"), NAMED),
        (flat("id,ann,bo,gpt\n(units),,,", blank="-"), [*NAMED[:4], "--judge", "GPT"]),
        (flat("id,ann,bo,gpt") + "\nAverage,3.33,3.5,3.25\nSum,20,21,26", NAMED),
    ],
)
def test_a_flat_table_gives_the_same_as_a_nested_one(project, content, arguments):
    nested = report_on(project, "s.jsonl", ROWS, "--scale", "1:5")
    found = report_on(project, "s.csv", content, "--scale", "1-5", *arguments)
    assert figures(found) == figures(nested)


def test_words_another_scale_for_judges_costs_and_lengths_are_read(project):
    lines = ["human,judge,cost,answer", "yes,90%,$0.02,long one", "No,10,0.04,a", "PASS,60,,mid"]
    report = report_on(project, "s.csv", "\n".join(lines), "--judge-scale", "0:100")
    [judge] = report["rho_per_judge"]
    assert (judge["bias"], judge["costPerScoreUSD"]) == pytest.approx((-0.4 / 3, 0.03))
    assert judge["lengthLeaning"]["n"] == 3


def test_raters_beside_a_settled_rating_show_only_how_people_agree(project):
    rows = [
        {"human": n % 2, "raters": {"a": n % 2, "b": int(n % 3 > 0)}, "judges": {"j": n % 2}}
        for n in range(12)
    ]
    report = report_on(
        project, "s.jsonl", [*rows, {"raters": {"a": 1, "b": 1}, "judges": {"j": 1}}]
    )
    assert (report["rho_per_judge"][0]["rho"], report["ratedCount"]) == (pytest.approx(1), 12)
    assert report["interRater"]["pairs"][0]["exactAgreement"] == 0.5


def test_rows_picked_by_hand_or_by_priority_stay_out_of_the_corrected_score(project):
    rows = [{"id": n, "judges": {"j": 0.7 * (n < 30)}} for n in range(100)]
    offers = report_on(project, "s.jsonl", rows, "--next", 20)["nextPriority"]
    for offer in offers:
        rows[int(offer["itemId"])] |= {"human": 1, "offer_reason": offer["reason"]}
    report = report_on(project, "s.jsonl", rows, "--next", 20)
    assert (report["ratedCount"], report["randomCount"]) == (20, 10)
    assert not {o["itemId"] for o in offers} & {o["itemId"] for o in report["nextPriority"]}

    lines = ["human,judge,p", "1,1,0.1", "0,1,0.9", "0,1,", ",1,0.1"]
    [score] = report_on(project, "s.csv", "\n".join(lines), "--probability", "p")["corrected"]
    assert (score["n"], score["estimate"]) == (2, pytest.approx(0.9))


def test_the_terminal_shows_the_verdict_and_each_part(project):
    rows = [
        {
            "part": part,
            "human": n % 5 / 4,
            "judges": {"[b]j\x1b": (n if part == "x" else -n) % 5 / 4},
        }
        for n in range(30)
        for part in "xy"
    ]
    report = report_on(project, "s.jsonl", rows, "--by", "Part")
    assert [part["nomination"]["status"] for part in report["by"]] == ["provisional", "none"]
    out = project.cli("calibrate", "s.jsonl", "--by", "part").out
    assert out.startswith("No judge qualifies") and "provisionally" in out
    assert "[b]j" in out and "\x1b" not in out


@pytest.mark.parametrize(
    ("content", "arguments", "message"),
    [
        ("human,judge\n4,5", [], "line 2: human: '4' is outside 0 to 1. Correct it, or give"),
        ("human,judge\n1,good\n0,good", [], "line 2, line 3: judge: 'good' is not a score"),
        ("human,judge\n1,inf", [], "not a score"),
        ("human,judge\n1,1", ["--scale", "5:1"], "is not LOW:HIGH"),
        ("ann,gpt\n1,1", [], "name their columns with --judge. The columns are: ann, gpt"),
        ("ann,gpt\n1,1", ["--judge", "gpt", "--human", "anne"], "Did you mean 'ann'?"),
        ("human,judge\n,1", [], "No row has a person's rating"),
        ("human,judge\n1,1", ["--by", "kind"], "no column 'kind'"),
        ("human,judge,p\n1,1,0", ["--probability", "p"], "probability of 0"),
        ("human,judge\n", [], "There are no rows"),
    ],
)
def test_a_table_that_cannot_be_read_is_refused_with_the_cause(
    project, content, arguments, message
):
    assert (
        message in project.cli("calibrate", project.write("s.csv", content), *arguments, code=2).err
    )


def test_too_many_judges_are_refused():
    with pytest.raises(InputError, match="limit is 50 judges"):
        calibrate(LOCAL_CALLER, rows=[{"human": 1, "judges": {str(n): 1 for n in range(51)}}])
