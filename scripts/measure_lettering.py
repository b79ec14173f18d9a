"""Construct edits of text on the calibration photos, judge them, and print their table of docs/judge-trust.md.

Each source gets a sign and a second line of text, in random fonts, colours and angles. Chinese needs Noto's CJK fonts.
"""

import json
import shutil
from collections.abc import Iterator
from pathlib import Path
from random import Random

from calibration import arguments, interval, print_table, score_set
from drawing import FONTS, any_colour, ink_for, write
from PIL import Image

from editval.stats.agreement import agreement

EDITS = 36
ENGLISH = "OPEN,Bakery,Fresh Fish,No Parking,SALE 50,Grand Hotel,Welcome home,Exit 12,library,Happy Birthday,2031"
CHINESE = "欢迎光临,新年快乐,咖啡馆,禁止停车,图书馆,北京烤鸭,出口,春天来了"
CHINESE_FONTS = sorted(Path("/usr/share/fonts").rglob("Noto*CJK*"))
INSTRUCTIONS = {
    "add": 'Add the text "{new}"',
    "replace": 'Change the text "{old}" to "{new}"',
    "remove": 'Remove the text "{old}"',
}


def misspelt(words: str, rng: Random) -> str:
    """One letter is dropped, doubled or exchanged."""
    at = rng.choice([i for i, letter in enumerate(words) if letter != " "])
    others = "aekmrs" if words.isascii() else CHINESE.replace(",", "")
    other = rng.choice([letter for letter in others if letter != words[at].lower()])
    return words[:at] + rng.choice(("", words[at] * 2, other.upper() if words.isupper() else other)) + words[at + 1 :]


def pictures(photo: Image.Image, operation: str, rng: Random, chinese: bool) -> Iterator[tuple[str, Image.Image]]:
    """The instruction with its source, and then each method with its output."""
    old, new, other = rng.sample((CHINESE if chinese else ENGLISH).split(","), 3)
    width, left = rng.uniform(0.25, 0.6), rng.uniform(0.03, 0.35)
    place, beside, spare = (
        tuple(
            round(share * side) for share, side in zip((left, y, left + width, y + 0.16), photo.size * 2, strict=True)
        )
        for y in rng.sample((0.1, 0.42, 0.74), 3)
    )
    if rng.random() < 0.5:
        photo.paste(any_colour(rng), place)
    styles = {
        rect: (
            ink_for(photo, rect, rng),
            rng.choice(CHINESE_FONTS if chinese else FONTS),
            rng.uniform(-20, 20),
            rng.random() < 0.5,
        )
        for rect in (place, beside, spare)
    }

    def showing(*lines: str) -> Image.Image:
        image = photo.copy()
        for words, rect in zip(lines, styles, strict=False):
            if words:
                write(image, rect, words, *styles[rect])
        return image

    yield INSTRUCTIONS[operation].format(old=old, new=new), showing("" if operation == "add" else old, other)
    asked = "" if operation == "remove" else new
    yield "right", showing(asked, other)
    yield "other-text-lost", showing(asked)
    yield "misspelt", showing(misspelt(asked or old, rng), other)
    if operation != "add":
        yield "old-text-left", showing(old, other, new) if asked else showing(old)


def build(photos: list[Path], folder: Path, seed: int = 0) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    rng, rows = Random(seed), []
    for number, path in enumerate(rng.sample(photos, EDITS)):
        operation, chinese = list(INSTRUCTIONS)[number % 3], bool(CHINESE_FONTS) and number % 4 == 0
        (instruction, source), *outputs = pictures(Image.open(path).convert("RGB"), operation, rng, chinese)
        for place, image in [("images", source), *((f"methods/{method}", image) for method, image in outputs)]:
            (folder / place).mkdir(parents=True, exist_ok=True)
            image.save(folder / place / f"{number}.jpg", quality=rng.randint(80, 95))
        category = "Chinese" if chinese else "English"
        rows.append({"id": str(number), "image": f"{number}.jpg", "instruction": instruction, "category": category})
    (folder / "edits.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))


def main() -> None:
    args = arguments(__doc__).parse_args()
    build(sorted(args.calibration.glob("rated/images/*")), args.runs / "lettering-set")
    rows = [
        row for row in score_set(args.runs / "lettering-set", args.runs / "lettering").rows if row.status != "missing"
    ]
    table = []
    for verdict, right in (("applied", ("right", "other-text-lost")), ("clean", ("right",))):
        said = [bool(getattr(row, verdict)) for row in rows]  # an output that is not judged counts as failed
        found = agreement([row.method in right for row in rows], said, said, [row.id for row in rows])
        table.append([f"`{verdict}`", f"{found['applied']} / {found['failed']}", interval(found["balanced_accuracy"])])
    print_table(["Verdict", "True / false", "Balanced accuracy"], table)


if __name__ == "__main__":
    main()
