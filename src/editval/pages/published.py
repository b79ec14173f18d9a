"""The leaderboards of 2023, quoted from Basu et al. (arXiv 2310.02426; the tables are CC0), and their citation."""

from statistics import fmean

from editval.benchmarks.editval.official import EDITVAL
from editval.pages.table import Cell, Column, Row, Section
from editval.vocabulary.edit_types import PUBLISHED_TYPES, type_title

COLUMNS = [*(Column(type_title(name), name) for name in PUBLISHED_TYPES), Column("Average", "average", "average")]

#: The scores of each method for `PUBLISHED_TYPES`, in that order, to four decimals.
Figures = dict[str, tuple[float, float, float, float, float, float]]

AUTOMATIC: Figures = {
    "Diffedit": (0.34, 0.26, 0.0, 0.0, 0.0, 0.07),
    "Dreambooth": (0.39, 0.318, 0.11, 0.084, 0.284, 0.224),
    "Imagic": (0.36, 0.49, 0.03, 0.08, 0.49, 0.21),
    "Null-Text": (0.35, 0.48, 0.0, 0.2, 0.52, 0.34),
    "Pix2Pix": (0.38, 0.39, 0.07, 0.25, 0.51, 0.25),
    "SDEdit": (0.35, 0.06, 0.04, 0.18, 0.47, 0.33),
    "SINE": (0.47, 0.59, 0.02, 0.16, 0.46, 0.3),
    "Textual-Inversion": (0.43, 0.19, 0.0, 0.0, 0.0, 0.21),
}
HUMAN: Figures = {
    "Diffedit": (0.1333, 0.2, 0.0, 0.0, 0.0, 0.2),
    "Dreambooth": (0.34, 0.15, 0.05, 0.1, 0.51, 0.26),
    "Imagic": (0.33, 1.0, 0.06, 0.3333, 0.4666, 0.66),
    "Null-Text": (0.1429, 0.6667, 0.0666, 0.0, 0.4667, 0.8667),
    "Pix2Pix": (0.8, 0.8, 0.06, 0.2667, 0.06, 1.0),
    "SDEdit": (0.3077, 0.0, 0.0, 0.0, 0.0, 0.4),
    "SINE": (0.4, 0.916, 0.1333, 0.0, 0.692, 0.928),
    "Textual-Inversion": (0.33, 0.0, 0.0, 0.33, 0.0, 0.35),
}

PAPER_URL = "https://arxiv.org/abs/2310.02426"
BIBTEX = EDITVAL.citation.bibtex


def quoted_section(figures: Figures, why: str) -> Section:
    rows = [
        Row(name, [Cell(score, state="quoted") for score in (*six, round(fmean(six), 6))])
        for name, six in figures.items()
    ]
    note = f"From Basu et al. (2023), arXiv 2310.02426. {why}, so they are not ranked with results made here."
    section = Section("Quoted 2023 figures", note, rows, "quoted")
    section.order_by(COLUMNS, COLUMNS[-1])
    return section
