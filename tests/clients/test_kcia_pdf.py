"""KCIA's list as a PDF. The table here is made to its description: no real one is at hand."""

import subprocess
import sys

from reportlab.lib.styles import ParagraphStyle
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.platypus import Paragraph, SimpleDocTemplate, Table
from worlds import ROOT

LONG = [
    "77",
    "하이드록시에틸아크릴레이트/소듐아크릴로일다이메틸타우레이트코폴리머",
    "Hydroxyethyl Acrylate Sodium Taurate Copolymer",
    "옛이름|다른옛이름",
    "",
]


def test_a_table_over_several_pages_with_wrapped_cells_is_imported(world):
    pdfmetrics.registerFont(UnicodeCIDFont("HYSMyeongJo-Medium"))
    korean, english = (ParagraphStyle("cell", fontName="HYSMyeongJo-Medium", wordWrap=wrap) for wrap in ("CJK", None))
    rows = [
        ["성분코드", "표준 성분명", "표준 영문명", "구명칭", "구영문명"],
        *([str(n), f"이름{n}", f"Name {n}", "", ""] for n in range(1, 77)),
        LONG,
    ]
    cells = [[Paragraph(cell, english if cell.isascii() else korean) for cell in row] for row in rows]
    table = Table(
        cells, colWidths=[60, 110, 110, 80, 80], repeatRows=1, style=[("GRID", (0, 0), (-1, -1), 0.5, "black")]
    )
    SimpleDocTemplate(str(world.folder / "list.pdf")).build([Paragraph("별첨1. 표준화명칭목록", korean), table])

    assert "kcia_pdf_to_csv.py" in world.cli("reference", "import", "list.pdf", code=1).stderr
    subprocess.run(
        [sys.executable, ROOT / "tools/kcia_pdf_to_csv.py", "list.pdf", "list.csv"], cwd=world.folder, check=True
    )
    world.cli("reference", "import", "list.csv")
    found = world.sql(
        "SELECT ingredient_code, std_name_ko, std_name_en, old_name_ko FROM silver_kcia_cosing_graphrag_current"
    )
    assert len(found) == 77 and list(found[-1].values()) == LONG[:4]
