"""Draws results. xactsim unpacks this folder and runs it as: FOLDER plot|report RESULTS.jsonl OUTPUT WISHES."""

import json
import sys
from pathlib import Path

try:
    import curves
    import heatmap
    import measures
    import page
    import stored
    import style
    import timeline
    from layout import Layout
    from study import Study, StudyError
except ImportError as error:
    sys.exit(f"xactsim: {sys.executable}: {error}. Install matplotlib 3.6 or later (Debian: python3-matplotlib), "
             "or set XACTSIM_PYTHON to a Python that has it.")


def main(mode: str, results: str, output: str, wishes: str) -> None:
    study = Study(stored.read_results(results), json.loads(wishes))
    layout = Layout(study, study.wishes["heatmap"])
    style.use()
    if mode == "report":
        Path(output).write_text(page.page(study, layout), encoding="utf-8")
    else:
        if study.keys or study.wishes["y"]:
            draw = heatmap.heat_map if study.wishes["heatmap"] else curves.curves
            figure = draw(layout, measures.chosen(study, layout.x) or measures.throughput(study))
        else:
            figure = timeline.timeline(study, study.results[0])
        Path(output).write_bytes(style.render(figure, Path(output).suffix[1:].lower()))
    for note in study.notes:
        print(f"xactsim: warning: {note}", file=sys.stderr)


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except StudyError as error:
        sys.exit(f"xactsim: {error}")
    except (KeyError, TypeError, IndexError) as error:
        sys.exit(f"xactsim: these results are incomplete or were edited: {error!r}")
