import shutil
import subprocess

import pytest
from made_up_runs import L1, PSNR, random_rows, row, save_run, table_list, with_metrics
from markdown_it import MarkdownIt
from markupsafe import escape
from pages.sites import table

from editval import report
from editval.api.submit import submit

AWKWARD = ["=SUM(A1:A9)", r"[a]_b & 50% #1 $x$ {y} ~^\input{z}", "*a* | <i>b</i> `c` [d](e)", 'café--"α" 模型 🙂']


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    """The names are those of methods and of categories."""
    folder = tmp_path_factory.mktemp("awkward")
    edits = table_list([*AWKWARD, "Rank"], photos=2)
    rows = with_metrics([r for name in AWKWARD for r in random_rows(name, edits, 0.5)], 0.1)
    rows[0], rows[1] = row(AWKWARD[0], edits[0], "error"), row(AWKWARD[0], edits[1], "unsupported")
    return report(save_run(folder / "run", rows, metrics=[L1, PSNR]), folder / "site").parent


@pytest.fixture(scope="module")
def paper(tmp_path_factory):
    folder, edits = tmp_path_factory.mktemp("paper"), table_list()

    def rows(method, applied, preserved, l1):
        return [
            row(method, edit, n % 4 < applied, preserved=n % 4 < preserved, metrics={"l1": l1, "psnr": 1 / l1})
            for n, edit in enumerate(edits)
        ]

    own = rows("bold", 4, 1, 0.5) + rows("careful", 2, 4, 0.04) + rows("unchanged", 0, 4, 0.001)
    run = save_run(folder / "run", own, metrics=[L1, PSNR], controls=["unchanged"])
    submit(save_run(folder / "other", rows("theirs", 3, 2, 0.1), metrics=[L1, PSNR]), folder / "theirs.json")
    return report([run, folder / "theirs.json"], folder / "site").parent


def lines_of(site, name):
    text = (site / "tables" / f"{name}.tex").read_text()
    return text.partition("\\midrule\n")[2].partition("\\bottomrule")[0].splitlines()


def test_names_stay_text_in_csv_and_markdown(awkward):
    rows = table(awkward)
    assert {r["Method"] for r in rows} == {"'=SUM(A1:A9)", *AWKWARD[1:]}
    assert {"'=SUM(A1:A9)", *AWKWARD[1:], "Rank", "Rank (category)"} <= rows[0].keys()
    html = MarkdownIt("commonmark").enable("table").render((awkward / "tables/automatic.md").read_text())
    for name in AWKWARD:
        for tag in ("td", "th"):
            assert f">{escape(name)}</{tag}>".replace("&#34;", "&quot;") in html


def test_latex_is_escaped(awkward):
    text = (awkward / "tables/automatic.tex").read_text()
    assert r"{[}a{]}\_b \& 50\% \#1 \$x\$ \{y\} \textasciitilde{}\textasciicircum{}\textbackslash{}input\{z\} &" in text
    assert r"café-{}-\texttt{\char34}\ensuremath{\alpha}\texttt{\char34} \editvalchar{模}{6A21}" in text


def test_the_paper_has_a_line_a_method_with_the_best_in_bold(paper):
    close = r"\rlap{\textsuperscript{\ensuremath{\approx}}}"
    assert [line.replace(close, "") for line in lines_of(paper, "paper")] == [
        r"bold & \textbf{1.00} & \underline{0.25} & 0.25 & 0.500 & 2.00 \\",
        r"theirs\textsuperscript{\ddag{}} & \underline{0.75} & \textbf{0.50} & \underline{0.50} & \underline{0.100} & "
        r"\underline{10.00} \\",
        r"careful & 0.50 & \textbf{0.50} & \textbf{1.00} & \textbf{0.040} & \textbf{25.00} \\",
    ]
    with_intervals = lines_of(paper, "paper-intervals")
    first = table(paper, "overview")[0]
    assert f"{{[}}{float(first['Applied low']):.2f}, 1.00{{]}}" in with_intervals[1]
    assert [line.removesuffix("[-3pt]") for line in with_intervals[::2]] == lines_of(paper, "paper")


def test_every_export_marks_a_submission_and_says_what_a_metric_is(paper):
    rows = {r["Method"]: r for r in table(paper, "overview")}
    assert [rows[name]["Submitted"] for name in ("bold", "theirs")] == ["no", "yes"]
    assert "L1: lower is better; compared with the source." in rows["bold"]["Notes"]
    raised = r"theirs\textsuperscript{\ddag"
    for name, words in (("automatic.md", "theirs‡"), ("automatic.tex", raised), ("paper.tex", raised)):
        text = (paper / "tables" / name).read_text()
        assert words in text
        assert "Submitted: the results are as their authors gave them" in text
    for name in ("overview.md", "overview.tex", "paper.tex"):
        assert "L1: lower is better; compared with the source." in (paper / "tables" / name).read_text()


def test_the_share_judged_stands_beside_each_score(awkward):
    partly = next(r for r in table(awkward) if r["Method"] == "'=SUM(A1:A9)")
    assert (partly["'=SUM(A1:A9) judged"], partly["Rank (category) judged"]) == ("0.0", "1.0")
    assert "100% judged" in (awkward / "tables/automatic.md").read_text()
    assert r"100\% judged" in (awkward / "tables/automatic.tex").read_text()
    assert "& Judged" in (awkward / "tables/paper.tex").read_text()


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_every_table_compiles_and_fits_the_page(awkward, paper, tmp_path):
    files = [*sorted((awkward / "tables").glob("*.tex")), *sorted((paper / "tables").glob("paper*.tex"))]
    tables = "".join(path.read_text() + r"\clearpage" for path in files)
    start = r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}"
    (tmp_path / "paper.tex").write_text(start + tables + r"\end{document}")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout
    assert "Overfull" not in done.stdout
    assert f"({len(files)} pages" in done.stdout
