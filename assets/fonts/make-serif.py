#!/usr/bin/env python3
"""Makes FluxlineSerif-Regular.ttf from CMU Serif, with the characters that our Inter has.

Usage: make-serif.py cmunrm.ttf    (from Debian's fonts-cmu; needs fontTools)
"""

import sys
import unicodedata
from pathlib import Path

from fontTools import subset
from fontTools.pens.transformPen import TransformPen
from fontTools.pens.ttGlyphPen import TTGlyphPen
from fontTools.ttLib import TTFont

HERE = Path(__file__).parent
SCRIPT_SCALE = 0.7
# TeX's shifts of the baseline, in ems.
SCRIPT_SHIFTS = {"<super>": 0.363, "<sub>": -0.15}


def add_scripts(font: TTFont, wanted: list[int]) -> None:
    """CMU has few superscripts and subscripts, so all are made from the plain glyphs."""
    plain, glyphs, em = dict(font.getBestCmap()), font.getGlyphSet(), font["head"].unitsPerEm
    for code in wanted:
        kind, *parts = unicodedata.decomposition(chr(code)).split() or [""]
        if kind not in SCRIPT_SHIFTS or len(parts) != 1 or int(parts[0], 16) not in plain:
            continue
        base, name, pen = plain[int(parts[0], 16)], f"script{code:04X}", TTGlyphPen(glyphs)
        transform = (SCRIPT_SCALE, 0, 0, SCRIPT_SCALE, 0, SCRIPT_SHIFTS[kind] * em)
        glyphs[base].draw(TransformPen(pen, transform))
        font["glyf"][name] = pen.glyph()
        font["hmtx"][name] = tuple(round(SCRIPT_SCALE * x) for x in font["hmtx"][base])
        for table in font["cmap"].tables:
            if table.isUnicode():
                table.cmap[code] = name
    font.setGlyphOrder(font["glyf"].glyphOrder)


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    font = TTFont(sys.argv[1], recalcTimestamp=False)
    wanted = sorted(TTFont(HERE / "Inter-Regular.otf").getBestCmap())
    add_scripts(font, wanted)
    options = subset.Options(layout_features=["kern"], hinting=False, notdef_outline=True)
    subsetter = subset.Subsetter(options)
    subsetter.populate(unicodes=wanted)
    subsetter.subset(font)
    # The licence reserves the original's name.
    names = {1: "Fluxline Serif", 2: "Regular", 4: "Fluxline Serif", 6: "FluxlineSerif-Regular"}
    for record in font["name"].names:
        record.string = (names | {3: names[6]}).get(record.nameID, record.toUnicode())
    font.save(HERE / "FluxlineSerif-Regular.ttf")


if __name__ == "__main__":
    main()
