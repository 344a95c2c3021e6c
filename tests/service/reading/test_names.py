"""Sheets headed in each declared language, and what the languages may share. All are made up."""
# ruff: noqa: RUF001

import pytest

from service.reading.sheet import read_sheet
from service.tasks import TASKS

REGISTERS = {
    "english": "S/No;Mix;Delivery ticket;Date cast;Date tested;Age (days);Density (kg/m³);"
    "Compressive strength (MPa);Supplier;Weather;Technician;Witness;Remarks",
    "french": "N° d'ordre;Formule;N° du bon de livraison;Date de coulage;Date d'écrasement;"
    "Âge (jours);Masse volumique (kg/m³);Résistance à la compression (MPa);Fournisseur;Météo;"
    "Opérateur;Contrôleur;Observations",
    "spanish": "Ítem;Mezcla;N° de albarán;Fecha de vaciado;Fecha de rotura;Edad (días);"
    "Densidad (kg/m³);Resistencia a la compresión (MPa);Proveedor;Clima;Laboratorista;"
    "Supervisor;Observaciones",
    "portuguese": "Nº;Traço;Nota fiscal;Data de moldagem;Data de ruptura;Idade (dias);"
    "Massa específica (kg/m³);Resistência à compressão (MPa);Fornecedor;Condições climáticas;"
    "Responsável;Fiscal;Observações",
    "german": "Lfd. Nr.;Rezeptur;Lieferschein-Nr.;Herstelldatum;Prüfdatum;Prüfalter [d];"
    "Rohdichte [kg/m³];Druckfestigkeit [N/mm²];Lieferant;Witterung;Prüfer;Zeuge;Bemerkungen",
    "turkish": "SIRA NO;KARIŞIM NO;İRSALİYE NO;DÖKÜM TARİHİ;KIRIM TARİHİ;NUMUNE YAŞI (GÜN);"
    "BİRİM HACİM AĞIRLIK (kg/m³);BASINÇ DAYANIMI (MPa);TEDARİKÇİ;HAVA DURUMU;DENEYİ YAPAN;"
    "GÖZLEMCİ;AÇIKLAMA",
    "russian": "№ п/п;Состав;№ партии;Дата изготовления;Дата испытания;Возраст, сут;"
    "Средняя плотность, кг/м³;Предел прочности при сжатии, МПа;Поставщик;Погода;Лаборант;"
    "Технадзор;Примечание",
    "chinese": "序号;配合比编号;批次;成型日期;试验日期;龄期（d）;表观密度（kg/m³）;抗压强度（MPa）;"
    "供应商;天气;试验员;见证人;备注",
}
RESULTS = """
1;PC1;T-101;14.03.2026;21.03.2026;7;2110;1,15;North;dry;AB;CD;
2;PC1;T-101;14.03.2026;11.04.2026;28;2105;2,05;North;dry;AB;CD;
3;PC2;T-102;16.03.2026;13.04.2026;28;2090;1,80;North;rain;AB;CD;
"""

MIX_SHEETS = {
    "english": "Trial mix;Cement (kg/m³);Bentonite (kg/m³);Water (kg/m³);Sand 0/4 (kg/m³);"
    "Gravel 4/16 (kg/m³);W/C;Slump (cm);UCS 7 days (MPa);UCS 28 days (MPa)",
    "french": "Formule;Ciment (kg/m³);Bentonite (kg/m³);Eau (l/m³);Sable 0/4 (kg/m³);"
    "Gravillon 4/16 (kg/m³);Rapport E/C;Affaissement (cm);Rc 7 j (MPa);Rc à 28 jours (MPa)",
    "spanish": "Mezcla;Cemento (kg/m³);Bentonita (kg/m³);Agua (l/m³);Arena 0/4 (kg/m³);"
    "Grava 4/16 (kg/m³);Relación a/c;Asentamiento (cm);Resistencia 7 días (MPa);"
    "Resistencia a los 28 días (MPa)",
    "portuguese": "Traço;Cimento (kg/m³);Bentonita (kg/m³);Água (l/m³);Areia média (kg/m³);"
    "Brita 1 (kg/m³);Relação a/c;Abatimento (cm);Resistência 7 dias (MPa);"
    "Resistência aos 28 dias (MPa)",
    "german": "Rezeptur;Zement [kg/m³];Bentonit [kg/m³];Wasser [kg/m³];Sand 0/2 [kg/m³];"
    "Kies 2/8 [kg/m³];w/z-Wert;Setzmaß [cm];Druckfestigkeit 7 d [N/mm²];"
    "Druckfestigkeit nach 28 Tagen [N/mm²]",
    "turkish": "Karışım No;Çimento (kg/m³);Bentonit (kg/m³);Su (kg/m³);Kum 0-4 (kg/m³);"
    "Çakıl 4-16 (kg/m³);Su/Çimento;Çökme (cm);7 günlük basınç dayanımı (MPa);"
    "28 günlük basınç dayanımı (MPa)",
    "russian": "№ состава;Цемент, кг/м³;Бентонит, кг/м³;Вода, л/м³;Песок, кг/м³;"
    "Щебень фр. 5-20, кг/м³;В/Ц;Осадка конуса, см;Прочность 7 сут, МПа;"
    "Прочность в возрасте 28 суток, МПа",
    "chinese": "配合比编号;水泥（kg/m³）;膨润土（kg/m³）;水（kg/m³）;砂（kg/m³）;碎石（kg/m³）;"
    "水灰比;坍落度（cm）;7d抗压强度（MPa）;28天抗压强度（MPa）",
}
MIXES = """
PC1;160;40;320;850;700;2,0;19;1,15;2,05
PC2;140;35;350;870;650;2,5;21;0,85;1,60
"""


def read(text, purpose, task="strength"):
    sheet = read_sheet(text.encode(), TASKS[task], purpose)
    assert not sheet.questions
    assert not sheet.rows.problems
    return sheet


def columns(sheet, *names):
    return [sheet.rows[name].tolist() for name in names]


@pytest.mark.parametrize("language", REGISTERS)
def test_a_register_is_read_with_no_question(language):
    sheet = read(REGISTERS[language] + RESULTS, "review")
    assert [column.role for column in sheet.layout.columns] == [
        "label", "mix_id", "reference", "cast_date", "test_date", "age_days", "label",
        "strength_mpa", "label", "label", "label", "label", "remarks",
    ]  # fmt: skip
    assert columns(sheet, "age_days", "strength_mpa") == [[7, 28, 28], [1.15, 2.05, 1.8]]


@pytest.mark.parametrize("language", MIX_SHEETS)
def test_a_mix_sheet_is_read_with_no_question(language):
    sheet = read(MIX_SHEETS[language] + MIXES, "train")
    masses = [f"{name}_kg_m3" for name in ("cement", "bentonite", "water", "sand", "gravel")]
    assert [kg[::2] for kg in columns(sheet, *masses)] == [
        [160, 140], [40, 35], [320, 350], [850, 870], [700, 650],
    ]  # fmt: skip
    assert columns(sheet, "age_days", "strength_mpa") == [[7, 28, 7, 28], [1.15, 2.05, 0.85, 1.6]]
    assert sheet.rows["slump_mm"][::2].tolist() == [190, 210]
