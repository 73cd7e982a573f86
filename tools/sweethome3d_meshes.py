"""Turns Sweet Home 3D's furniture libraries into a folder for `sope-train synth --meshes`.

Debian's package sweethome3d-furniture installs them. Each model's class is chosen from its name
by the table below, which is model-labelled. CREDITS.md lists the creators and the licences.
"""

import argparse
import re
import sys
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

# A pattern must match the whole name, in lower case. The first match wins, and models that match
# none are left out.
NAMES = {
    "armchair": r".*armchair",
    "bag": r"backpack|briefcase|handbag|suitcase",
    "bathtub": r"(island )?bath",
    "bed": r"((bunk|captain's|child|day|hospital|iron) )?bed",
    "bin": r"dustbin|recycling bin|.*trash ?can",
    "cabinet": r"(drawers|filing|glass door|high|(small )?(lower|upper)|television) cabinet|chest"
    r"|bedside table|cupboard|dresser with drawers|tv stand|wardrobe",
    "chair": r"(?!baby|bar|beach|child|deck|wheel).*chair( with cushion)?",
    "fireplace": r"fireplace",
    "floor_lamp": r"lamp",
    "lamp": r"((desk|little|pedestal vase) )?lamp",
    "laptop": r"laptop|apple ibook",
    "microwave": r"microwave",
    "oven": r"(double )?oven",
    "pallet": r"pallet",
    "person": r"((holding|mannequin) )?(boy|girl|male|female)|mannequin (fe)?male",
    "piano": r"upright piano",
    "plant": r"((decorative|indoor|spider) )?plant|bamboo|bonsai tree|ficus|flowers|orchids"
    r"|spathiphyllum|tulips|white lily|yucca",
    "printer": r"inkjet.*",
    "radiator": r"radiator",
    "refrigerator": r"(large )?fridge|refrigerator",
    "shelf": r"(full )?bookcase|(vertical )?shelves",
    "shower": r"shower stall",
    "sink": r"washbasin|basin|small lavatory",
    "sofa": r"(?!corner|opened).*(sofa|couch)( \d seats| bz)?",
    "stool": r"(bar )?stool|armchair ottoman|piano bench|puff",
    "table": r"(?!changing|children|dressing|football|pool).*(table|desk)"
    r"|table (on trestles|with tablecloth)",
    "toilet": r"toilets unit",
    "tv_monitor": r"tv( 16:9)?|apple imac.*",
    "washer": r"(clothes )?washing machine|dryer machine",
    "clutter": r".*(basket|ball|bottle|bowl.*|clock|clothes|guitar|heater|shoes|stereo|vase)|barrel"
    r"|aquarium|bicycle|bike|blender|boiler|book|bread box|broom|bulldog|cactus|cat|clothes horse"
    r"|coffee (brewer|machine|maker|press)|cone|deep fryer|dog|doll( house)?|extinguisher"
    r"|fitness tower|helmet|indoor bike|kitchen scale|knife stand|large pan|letter tray|mixer|phone"
    r"|playstation|pottery|potty|radio|rocking horse|slippers|sneakers|speaker|stroller|teapot"
    r"|teddy bear|toaster|toilet brush|treadmill|tricycle|umbrella|utensils pot|video projector"
    r"|dvd player|wood logs",
}
LEAST_HEIGHT_CM = {"floor_lamp": 120, "plant": 30}
UNTURNED = "1 0 0 0 1 0 0 0 1"

Model = dict[str, str]


def read_catalogue(library: zipfile.ZipFile) -> Iterator[Model]:
    """Its keys are `name#1` for a model's own, and `license` for those that they share."""
    entries: dict[str, Model] = defaultdict(dict)
    text = library.read("PluginFurnitureCatalog.properties").decode("latin-1")
    for key, number, value in re.findall(r"^(\w+)#?(\d*)=(.*?)\r?$", text, re.MULTILINE):
        entries[number][key] = re.sub(r"\\u(\w{4})", lambda code: chr(int(code[1], 16)), value)
    shared = entries.pop("", {})
    return ({**shared, **model} for model in entries.values())


def class_of(model: Model) -> str | None:
    for label, pattern in NAMES.items():
        matches = re.fullmatch(pattern, model["name"].lower())
        if matches and float(model["height"]) >= LEAST_HEIGHT_CM.get(label, 0):
            return label
    return None


def stand_up(obj: str, model: Model) -> str:
    """The vertices and faces alone, turned and sized as the catalogue says: y up, in metres."""
    turn = [float(number) for number in model.get("modelRotation", UNTURNED).split()]
    lines = [words for line in obj.replace("\\\n", " ").splitlines() if (words := line.split())]
    vertices = [[float(number) for number in words[1:4]] for words in lines if words[0] == "v"]
    columns = []
    for axis, side in enumerate(["width", "height", "depth"]):
        a, b, c = turn[3 * axis : 3 * axis + 3]
        column = [a * x + b * y + c * z for x, y, z in vertices]
        scale = float(model[side]) / 100 / (max(column) - min(column))
        columns.append([scale * value for value in column])
    placed = zip(*columns, strict=True)
    kept = []
    for keyword, *rest in lines:
        if keyword == "v":
            kept.append("v {:.4f} {:.4f} {:.4f}\n".format(*next(placed)))
        elif keyword == "f" and len(rest) >= 3:
            kept.append(f"f {' '.join(corner.partition('/')[0] for corner in rest)}\n")
    return "".join(kept)


def convert(path: Path, folder: Path) -> Iterator[str]:
    """Writes a library's models, and yields the credit of each."""
    with zipfile.ZipFile(path) as library:
        for model in read_catalogue(library):
            member = model["model"].lstrip("/")
            if (label := class_of(model)) is None or not member.endswith(".obj"):
                continue
            file = Path(label, "-".join([path.stem, *Path(member).parts]))
            try:
                mesh = stand_up(library.read(member).decode("latin-1"), model)
                credit = f"- `{file}`: {model['name']}, by {model['creator']}. {model['license']}\n"
            except (KeyError, ValueError, ZeroDivisionError) as error:
                print(f"Leaving out {member} of {path}: {error!r}", file=sys.stderr)
                continue
            (folder / label).mkdir(parents=True, exist_ok=True)
            (folder / file).write_text(mesh)
            yield credit


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the folder to make")
    parser.add_argument("--libraries", type=Path, default=Path("/usr/share/sweethome3d/furniture"))
    arguments = parser.parse_args()
    folder, libraries = arguments.folder, sorted(arguments.libraries.glob("*.sh3f"))
    if not libraries:
        parser.error(f"{arguments.libraries} has no .sh3f files; install sweethome3d-furniture")
    if damaged := [path for path in libraries if not zipfile.is_zipfile(path)]:
        parser.error(f"{damaged[0]} is damaged")
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        parser.error(f"{folder} is there already; name a new or empty folder")

    folder.mkdir(parents=True, exist_ok=True)
    credits = sorted(credit for path in libraries for credit in convert(path, folder))
    heading = (
        "# Credits\n\nFurniture from Sweet Home 3D's libraries (www.sweethome3d.com), reduced to"
        " bare geometry.\nThe classes are model-labelled.\n\n"
    )
    (folder / "CREDITS.md").write_text(heading + "".join(credits), encoding="utf-8")
    print(f"Wrote {len(credits)} meshes and their credits to {folder}")


if __name__ == "__main__":
    main()
