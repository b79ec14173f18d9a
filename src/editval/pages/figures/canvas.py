"""What all figures need of matplotlib: users' words drawn as they are, and a file that replaces only a figure."""

import io
import re
import warnings
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import matplotlib.style
from matplotlib import font_manager
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.textpath import text_to_path

from editval.store import atomic
from editval.support.errors import InputError
from editval.support.events import log

FONT_POINTS = 8
LINE_INCHES = 1.25 * FONT_POINTS / 72
#: A very large figure gets fewer dots to the inch, so that it fits in memory and in a viewer.
_DPI, _MOST_PIXELS = 300, 6000

#: Okabe and Ito's colours, which colour-blind readers tell apart. With nine shapes, 63 methods each look different.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
SHAPES = "os^Dvp<h>"
PANEL_INCHES = (3.3, 2.7)
_LEGEND_INCHES = 1.9
_LEGEND_ROWS = 16

_SIGNATURE = "editval figure"
#: With no date, the same runs give the same bytes.
_METADATA: dict[str, dict[str, str | None]] = {
    "pdf": {"Creator": _SIGNATURE, "CreationDate": None},
    "png": {"Software": _SIGNATURE},
    "svg": {"Creator": _SIGNATURE, "Date": None},
}
_MAIN_FONT = "DejaVu Sans"
#: Chinese and Japanese may break after any character; other scripts only at spaces.
_PIECES = re.compile(r"[\u2e80-\u9fff][\u3001\u3002\uff01\uff0c\uff1f]*\s*|[^\s\u2e80-\u9fff]+\s*")


class Drawn(NamedTuple):
    path: Path
    #: Plain text for the paper. It says how the rows were chosen, and who is left out.
    caption: str
    methods: list[str]
    #: The ids of a grid's edits, from the top.
    edits: list[str]


def check_figure_path(path: Path) -> None:
    if _format(path) not in _METADATA:
        raise InputError(f"--out must end in .pdf, .png or .svg, and {path} does not")
    if path.is_dir():
        raise InputError(f"{path} is a folder; --out needs a file name")
    if path.exists() and (not path.is_file() or (path.stat().st_size and _SIGNATURE.encode() not in path.read_bytes())):
        raise InputError(f"{path} was not drawn by `editval figure`, so it is left alone; choose another --out")


def save_figure(path: Path, draw: Callable[[], Figure], texts: Iterable[str]) -> None:
    """`texts` are the users' words that `draw` will set, so that fonts can be found for them."""
    file_format = _format(path)
    fonts, lacking = _fonts_for(set(printable("".join(texts))))
    if lacking and file_format != "svg":
        log.warning(
            f"no installed font has {' '.join(sorted(lacking)[:8])}, so the figure shows boxes instead. Install a font "
            f"that does (such as Noto) and delete {matplotlib.get_cachedir()}, or save as .svg, which keeps the text"
        )
    settings = {
        "font.family": [*(font.name for font in fonts), "sans-serif"],
        "font.size": FONT_POINTS,
        "text.parse_math": False,
        # Publishers ask for TrueType, but matplotlib can embed only TrueType fonts that way.
        "pdf.fonttype": 42 if all(font.fname.lower().endswith(".ttf") for font in fonts) else 3,
        "svg.fonttype": "none",
        "svg.hashsalt": _SIGNATURE,
    }
    buffer = io.BytesIO()
    with matplotlib.style.context(["default", settings]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure = draw()
        dpi = min(_DPI, _MOST_PIXELS // max(figure.get_size_inches()))
        figure.savefig(buffer, format=file_format, dpi=dpi, metadata=_METADATA[file_format], bbox_inches="tight")
    atomic.write_bytes(path, buffer.getvalue())


def axis_title(title: str, higher_is_better: bool, average: str = "") -> str:
    return (
        printable(title) + " (lower is better)" * (not higher_is_better) + f"\n({printable(average)})" * bool(average)
    )


def finish(axes: Axes, handles: Sequence[Artist], labels: Sequence[str]) -> None:
    """A chart's legend and grid lines."""
    columns = 1 + (len(labels) - 1) // _LEGEND_ROWS
    legend = axes.legend(
        handles, ["name"] * len(labels), loc="upper left", bbox_to_anchor=(1.06, 1), frameon=False, ncols=columns
    )
    for text, label in zip(legend.get_texts(), labels, strict=True):
        # Older versions of matplotlib drop a label that starts with an underscore.
        text.set_text("\n".join(wrap(label, _LEGEND_INCHES, 4)))
    axes.grid(color="0.92")
    axes.set_axisbelow(True)
    axes.spines[["top", "right"]].set_visible(False)


def printable(text: str) -> str:
    return " ".join("".join(c if c.isprintable() else " " for c in text).split())


def wrap(text: str, inches: float, most_lines: int) -> list[str]:
    """Lines no wider than `inches`. A text that needs more lines is cut, and ends in an ellipsis."""
    font = font_manager.FontProperties()

    def fits(line: str) -> bool:
        return bool(text_to_path.get_text_width_height_descent(line.rstrip(), font, ismath=False)[0] <= inches * 72)

    lines = [""]
    for word in _PIECES.findall(printable(text)):
        # A name like flux-kontext_dev breaks after its punctuation, and anywhere only if it has to.
        parts = [word] if fits(word) else re.split(r"(?<=[-_/=@,+])", word)
        for piece in (piece for part in parts for piece in ([part] if fits(part) else part)):
            if lines[-1] and not fits(lines[-1] + piece):
                if len(lines) == most_lines:
                    return [*(line.rstrip() for line in lines[:-1]), lines[-1][:-1].rstrip() + "…"]
                lines.append("")
            lines[-1] += piece
    return [line.rstrip() for line in lines]


def _format(path: Path) -> str:
    return path.suffix.lower().removeprefix(".")


def _fonts_for(characters: set[str]) -> tuple[list[font_manager.FontEntry], set[str]]:
    """The main font, then installed ones for the characters that it lacks. Also the characters that none has."""
    upright = [
        font
        for font in font_manager.fontManager.ttflist
        if font.style == "normal" and font.weight in (400, "normal", "regular") and "Last Resort" not in font.name
    ]
    upright.sort(key=lambda f: (f.name != _MAIN_FONT, not f.fname.endswith(".ttf"), "Sans" not in f.name, f.name))
    chosen = []
    for font in upright:
        if not characters:
            break
        try:
            # The file that matplotlib will use for this name, which several files may share.
            face = font_manager.get_font(font_manager.findfont(font_manager.FontProperties(family=[font.name])))
        except (OSError, RuntimeError):  # removed since matplotlib listed it
            continue
        found = {character for character in characters if face.get_char_index(ord(character))}
        if found or font.name == _MAIN_FONT:
            chosen.append(font)
            characters = characters - found
    return chosen, characters
