"""The top of the report: the harm, its cause, the fix, and what speaks against believing them."""

from markup import marked, table, tag
from study import Json, Study, point_label

VERDICTS = ("unhealthy", "inconclusive", "healthy")
HARMS = {"failing": "Failing", "slowed": "Slowed", "risk": "At risk", "none": ""}


def troubles(result: Json) -> list[Json]:
    return [finding for finding in result.get("findings", []) if finding["severity"] != "info"]


def verdict_of(result: Json) -> str:
    """Version 0.1.0 gave none, and did not look for the reasons to doubt a run."""
    return str(result.get("verdict") or ("unhealthy" if troubles(result) else "inconclusive"))


def rating(result: Json) -> tuple[int, int]:
    """The worst is the least. Results before version 0.3.0 have no harm, and go by their verdict."""
    return list(HARMS).index(result.get("harm", "none")), VERDICTS.index(verdict_of(result))


def opening(study: Study) -> str:
    result = min(study.results, key=lambda result: (rating(result), -study.latency_ms(result)))
    verdict = verdict_of(result)
    harm = result.get("harm", "none")
    found = troubles(result)
    heading = HARMS[harm] or verdict.capitalize()
    lines: dict[str, str] = {}
    if study.keys:
        alike = [other for other in study.results
                 if other.get("harm", "none") == harm and (HARMS[harm] or verdict_of(other) == verdict)]
        heading += f" at {len(alike)} of {len(study.results)} points"
        lines["Worst point"] = point_label(result, study.keys)
    if HARMS[harm]:
        lines["Verdict"] = verdict.capitalize()
    if found:
        lines["Cause"] = found[0]["message"]
        blaming = next((finding for finding in found if finding.get("line") and finding["kind"] != "wraparound"),
                       found[0])
        lines["To blame"] = "" if blaming is found[0] else blaming["message"]
        remedy = next((finding["remedy"] for finding in [blaming, *found] if finding.get("remedy")), "")
        best_fix = lines["Best fix"] = study.wishes["best_fix"].removeprefix("Best fix: ")
        lines["Likely fix"] = "" if best_fix else f"{remedy} Run xactsim advise to try the fixes and rank them."
    for finding in result.get("findings", []):
        if finding["kind"] == "inconclusive":
            lines["Doubt"] = finding["message"]
        elif finding["kind"] == "healthy" and verdict == "healthy":
            lines["Why"] = finding["message"]
    if not result.get("verdict"):
        lines["Doubt"] = "These results come from a version that gave no verdict. Run them again for one."
    entries = "".join(tag("dt", name) + tag("dd", line) for name, line in lines.items() if line)
    html = f"{tag('h2', heading)}<dl>{entries}</dl>"
    differing = [[row["measure"], row["observed"], row["simulated"]]
                 for row in result.get("observed", []) if not row["agrees"]]
    if differing:
        html += table(["differs from the real server", "observed", "simulated"], differing)
    return marked("div", f"verdict {verdict} {harm}", html)
