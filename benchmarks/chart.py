"""Draws each row's costs as bars, relative to the official SDK's."""

from benchmarks.peers import PEERS
from benchmarks.report import Results, ratio
from benchmarks.rows import ROWS

_COLOURS = {"sync": "#0a3069", "async": "#0969da", "fast": "#80ccff", "bare": "#c4ccd4", "sdk": "#6e7781"}
_FONT = 'font-family="sans-serif" font-size="13"'
_WIDTH, _LABELS, _SDK_BAR, _BAR, _GAP, _TOP = 820, 270, 420, 13, 14, 64


def chart(results: Results) -> str:
    """An SVG image."""
    shapes = ['<text x="12" y="22" font-weight="bold">Client cost, as a share of the official SDK\'s</text>']
    for place, (name, colour) in enumerate(_COLOURS.items()):
        x = 12 + 175 * place
        shapes.append(f'<rect x="{x}" y="34" width="12" height="12" fill="{colour}"/>')
        shapes.append(f'<text x="{x + 18}" y="45">{PEERS[name].title.replace("`", "")}</text>')
    y = _TOP
    for row in ROWS.values():
        shares = {name: 1 / times for name in _COLOURS if (times := ratio(results, row, name))}
        if row.table != "main" or not shares:
            continue
        shapes.append(f'<text x="12" y="{y + _BAR * len(shares) // 2 + 4}">{row.title}</text>')
        for name, share in shares.items():
            width = min(share, 1.2) * _SDK_BAR
            shapes.append(f'<rect x="{_LABELS}" y="{y}" width="{width:.0f}" height="11" fill="{_COLOURS[name]}"/>')
            shapes.append(f'<text x="{_LABELS + width + 4:.0f}" y="{y + 10}" font-size="11">{share:.0%}</text>')
            y += _BAR
        y += _GAP
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_WIDTH} {y}" {_FONT}>',
            '<rect width="100%" height="100%" fill="white"/>',
            *shapes,
            "</svg>\n",
        ]
    )
