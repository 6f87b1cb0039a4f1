"""Making matplotlib's SVG fit to share a page with others."""

import hashlib
import re
from xml.etree import ElementTree

SVG, XLINK = "http://www.w3.org/2000/svg", "http://www.w3.org/1999/xlink"
FONTS = "'DejaVu Sans', 'Helvetica Neue', Arial, sans-serif"
"""Text was measured in the first, and takes less room in the others."""


def self_contained(document: bytes, description: str) -> str:
    """One element. Its ids come from its content, so no other picture has them, and it styles nothing outside it."""
    root, prefix = ElementTree.fromstring(document), f"f{hashlib.sha256(document).hexdigest()[:10]}"
    ids: dict[str, str] = {}

    def renamed(old: str) -> str:
        return ids.setdefault(old, f"{prefix}-{len(ids)}")

    for element in root.iter():
        element.tag, element.tail = element.tag.removeprefix(f"{{{SVG}}}"), None
        if element.tag != "text":
            element.text = None
        element[:] = [child for child in element if not child.tag.endswith(("}style", "}metadata"))]
        if link := element.attrib.pop(f"{{{XLINK}}}href", None):
            element.set("xlink:href", f"#{renamed(link[1:])}")
        if clip := element.get("clip-path"):
            element.set("clip-path", f"url(#{renamed(clip.removeprefix('url(#').removesuffix(')'))})")
        if style := element.get("style"):
            element.set("style", re.sub(r"font-family: [^;]*;? ?", "", style))
        for name in {"d", "x", "y"} & element.attrib.keys():
            element.set(name, re.sub(r"(\.\d\d)\d+", r"\1", " ".join(element.attrib[name].split())))
    for element in root.iter():
        if (old := element.attrib.pop("id", None)) in ids:
            element.set("id", ids[old])
    root.attrib |= {"xmlns": SVG, "xmlns:xlink": XLINK, "role": "img", "aria-label": description}
    root.attrib |= {"font-family": FONTS, "stroke-linejoin": "round"}
    return ElementTree.tostring(root, "unicode")
