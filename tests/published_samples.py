"""Small data sets with the published benchmarks' schemas, made by the real `datasets` library."""

import io
import json
import tarfile

from tiny_benchmark import picture

from editval.benchmarks.published import gedit, imgedit

#: MagicBrush's sessions and turns.
TURNS = [("30", 1), ("139", 1), ("139", 2), ("139", 3)]


def save(folder, files):
    """`files` are paths with their bytes, or only paths, which get a picture."""
    for name, data in (files if isinstance(files, dict) else dict.fromkeys(files, picture(99))).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return folder


def data_set(rows):
    import datasets

    data = datasets.Dataset.from_list(
        [{k: {"bytes": v, "path": None} if type(v) is bytes else v for k, v in row.items()} for row in rows]
    )
    for name in (name for name, cell in rows[0].items() if type(cell) is bytes):
        data = data.cast_column(name, datasets.Image())
    return data


def gedit_rows():
    """Two keys a category, each in both languages. The first is in the intersection."""
    return [
        {
            "task_type": category,
            "key": f"{2 * number + second:02d}f3",
            "instruction": f"{words} {category}",
            "instruction_language": language,
            "input_image": picture(2 * number + second),
            "input_image_raw": picture(2 * number + second, "JPEG"),
            "Intersection_exist": not second,
        }
        for number, category in enumerate(gedit.CATEGORIES)
        for second in (0, 1)
        for language, words in (("en", "Do the"), ("cn", "请做"))
    ]


def real_gedit_rows(keys):
    """From (key, category) pairs, in both languages. Some edits share a photo, and edits with one key do not."""
    photos = [picture(number) for number in range(min(len(keys), 50))]
    return [
        {
            "task_type": category,
            "key": key,
            "instruction": f"{words} {number}",
            "instruction_language": language,
            "input_image": photos[number % 50],
            "input_image_raw": photos[number % 50],
            "Intersection_exist": number % 3 > 0,
        }
        for language, words in (("en", "Make change"), ("cn", "请做"))
        for number, (key, category) in enumerate(keys)
    ]


def magicbrush_rows():
    def step(session, turn):
        return picture(int(session) + turn)

    return [
        {
            "img_id": session,
            "turn_index": turn,
            "source_img": step(session, turn - 1),
            "mask_img": picture(1000 + int(session) + turn),
            "instruction": f"Step {turn} of {session}",
            "target_img": step(session, turn),
        }
        for session, turn in TURNS
    ]


def magicbrush_folder(folder):
    turns = []
    for row in magicbrush_rows():
        session, turn = row["img_id"], row["turn_index"]
        endings = {
            "input": f"output{turn - 1}" if turn > 1 else "input",
            "mask": f"mask{turn}",
            "output": f"output{turn}",
        }
        names = {column: f"{session}-{ending}.png" for column, ending in endings.items()}
        pictures = (row["source_img"], row["mask_img"], row["target_img"])
        save(folder / "images" / session, dict(zip(names.values(), pictures, strict=True)))
        turns.append(names | {"instruction": row["instruction"]})
    return save(folder, {"edit_turns.json": json.dumps(turns).encode()})


def magicbrush_captions(words):
    captions = {session: {f"{session}-input.png": f"{words} 0"} for session, _ in TURNS}
    for session, turn in TURNS:
        captions[session][f"{session}-output{turn}.png"] = f"{words} {turn}"
    return json.dumps(captions).encode()


IMGEDIT_LIST = json.dumps(
    {
        str(1080 + number): {"id": f"daily object/00{number // 2}.jpg", "prompt": f"Do {name}", "edit_type": name}
        for number, name in enumerate(imgedit.CATEGORIES)
    }
).encode()
IMGEDIT_FILES = {
    "Benchmark/singleturn/singleturn.json": IMGEDIT_LIST,
    **{f"Benchmark/singleturn/daily object/00{number}.jpg": picture(number, "JPEG") for number in range(5)},
    "Benchmark/hard/000.jpg": picture(9, "JPEG"),
}


def tar_of(files, links=()):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as tar:
        for name, target in dict(links).items():
            link = tarfile.TarInfo(name)
            link.type, link.linkname = tarfile.SYMTYPE, target
            tar.addfile(link)
        for name, data in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            tar.addfile(member, io.BytesIO(data))
    return buffer.getvalue()
