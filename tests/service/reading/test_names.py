"""Sheets headed in each declared language, and what the languages may share. All are made up."""
# ruff: noqa: RUF001

import tomllib
from collections import defaultdict
from importlib.resources import files

import pytest

from service.reading import roles
from service.reading.options import ReadOptions
from service.reading.sheet import read_sheet
from service.reading.suggest.brief import Brief
from service.reading.words import squash
from service.tasks import TASKS

LANGUAGES = {
    file.name.removesuffix(".toml"): tomllib.loads(file.read_text(encoding="utf-8"))
    for file in (files("service.reading.suggest") / "names").iterdir()
}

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

SOIL_SHEETS = {
    "english": "Borehole;Depth (m);Soil description;D10 (mm);D15 (mm);Fines (%);"
    "Relative density (%)",
    "french": "Sondage;Profondeur (m);Nature du sol;D10 (mm);D15 (mm);Teneur en fines (%);"
    "Densité relative (%)",
    "spanish": "Sondeo;Profundidad (m);Descripción;D10 (mm);D15 (mm);% de finos;"
    "Densidad relativa (%)",
    "portuguese": "Furo;Profundidade (m);Tipo de solo;D10 (mm);D15 (mm);Teor de finos (%);"
    "Compacidade relativa (%)",
    "german": "Bohrung;Tiefe [m];Bodenart;d10 [mm];d15 [mm];Feinkornanteil [%];"
    "bezogene Lagerungsdichte [%]",
    "turkish": "Sondaj No;Derinlik (m);Zemin sınıfı;D10 (mm);D15 (mm);İnce dane oranı (%);"
    "Rölatif sıkılık (%)",
    "russian": "№ скважины;Глубина отбора, м;Наименование грунта;d10, мм;d15, мм;"
    "Содержание пылеватых и глинистых частиц, %;Относительная плотность, %",
    "chinese": "钻孔编号;取样深度（m）;土名;有效粒径d10（mm）;d15（mm）;细粒含量（%）;"
    "相对密实度（%）",
}
SOILS = """
BH1;4,5;SP;0,30;0,38;3;55
BH2;7,0;SW;0,18;0,25;6;70
"""

# The headings of a sieve's size and of the mass on it, and the word for the pan.
SIEVE_SHEETS = {
    "english": ("Sieve size (mm);Mass retained (g)", "Pan"),
    "french": ("Ouverture des tamis (mm);Refus partiel (g)", "Fond"),
    "spanish": ("Abertura del tamiz (mm);Peso retenido (g)", "Fondo"),
    "portuguese": ("Peneira (mm);Massa retida (g)", "Fundo"),
    "german": ("Siebweite [mm];Rückstand [g]", "Schale"),
    "turkish": ("Elek açıklığı (mm);Elekte kalan (g)", "Tava"),
    "russian": ("Размер сита (мм);Частный остаток (г)", "Поддон"),
    "chinese": ("筛孔尺寸（mm）;分计筛余量（g）", "筛底"),
}
# Of 500 g, 50 g pass 0.25 mm and 75 g pass 0.5 mm: those sizes are D10 and D15.
MASSES = """
4;0
2;125
1;200
0,5;100
0,25;25
0,063;40
{pan};10
"""
GROUT = ["grout_d85_um=12", "grout_d95_um=18", "water_cement_ratio=2", "pressure_kpa=200"]


def read(text, purpose, task="strength", settings=()):
    sheet = read_sheet(text.encode(), TASKS[task], purpose, ReadOptions(settings=settings))
    assert not sheet.questions
    assert not sheet.rows.problems
    return sheet


def columns(sheet, *names):
    return [sheet.rows[name].tolist() for name in names]


@pytest.mark.parametrize("language", sorted(LANGUAGES))
def test_a_register_is_read_with_no_question(language):
    sheet = read(REGISTERS[language] + RESULTS, "review")
    assert [column.role for column in sheet.layout.columns] == [
        "label", "mix_id", "reference", "cast_date", "test_date", "age_days", "label",
        "strength_mpa", "label", "label", "label", "label", "remarks",
    ]  # fmt: skip
    assert columns(sheet, "age_days", "strength_mpa") == [[7, 28, 28], [1.15, 2.05, 1.8]]


@pytest.mark.parametrize("language", sorted(LANGUAGES))
def test_a_mix_sheet_is_read_with_no_question(language):
    sheet = read(MIX_SHEETS[language] + MIXES, "train")
    masses = [f"{name}_kg_m3" for name in ("cement", "bentonite", "water", "sand", "gravel")]
    assert [kg[::2] for kg in columns(sheet, *masses)] == [
        [160, 140], [40, 35], [320, 350], [850, 870], [700, 650],
    ]  # fmt: skip
    assert columns(sheet, "age_days", "strength_mpa") == [[7, 28, 7, 28], [1.15, 2.05, 0.85, 1.6]]
    assert sheet.rows["slump_mm"][::2].tolist() == [190, 210]


@pytest.mark.parametrize("language", sorted(LANGUAGES))
def test_a_soil_sheet_is_read_with_no_question(language):
    settings = [*GROUT, "passing_0_6mm_pct=40"]
    sheet = read(SOIL_SHEETS[language] + SOILS, "predict", "groutability", settings)
    names = ("depth_m", "soil_d10_mm", "soil_d15_mm", "fines_pct", "relative_density_pct")
    assert columns(sheet, *names) == [[4.5, 7], [0.3, 0.18], [0.38, 0.25], [3, 6], [55, 70]]


@pytest.mark.parametrize("language", sorted(LANGUAGES))
def test_a_sieve_sheet_is_read_with_no_question(language):
    headings, pan = SIEVE_SHEETS[language]
    sheet = read(headings + MASSES.format(pan=pan), "predict", "groutability", GROUT)
    _, sizes, passing = (part.tolist() for part in sheet.rows.points)
    assert dict(zip(sizes, passing, strict=True)) == pytest.approx(
        {4: 100, 2: 75, 1: 35, 0.5: 15, 0.25: 10, 0.063: 2}
    )


def entries(language, table):
    """Each text of one table, as the reader compares it, with the key that it stands under."""
    return [(squash(text), key) for key, texts in language.get(table, {}).items() for text in texts]


@pytest.mark.parametrize("task", TASKS)
def test_a_name_that_languages_use_for_different_things_is_declared_with_each_meaning(task):
    variables = roles.of_task(TASKS[task])
    meant = {role: role for role in (*variables, "label")}
    meant |= {} if roles.is_concrete(TASKS[task]) else {"soil_label": "label"}
    uses, declared = defaultdict(lambda: defaultdict(set)), {}
    for role, variable in variables.items():
        for text in (variable.label, *variable.headings):
            uses[squash(text)]["english"].add(role)
    for name, language in LANGUAGES.items():
        for text, role in (*entries(language, "names"), *entries(language, "weak")):
            if role in meant:
                uses[text][name].add(meant[role])
        for text, meanings in language["several"].items():
            # The reader keeps one list for a name, so a second must not differ.
            assert declared.setdefault(squash(text), meanings) == meanings, text
            uses[squash(text)][name] |= {*meanings} & meant.keys()
    conflicts = {
        text: dict(by_language)
        for text, by_language in uses.items()
        if len({frozenset(some) for some in by_language.values() if some}) > 1
        and not set().union(*by_language.values()) <= {*declared.get(text, ())}
    }
    assert not conflicts


def test_a_spelling_of_a_unit_means_one_unit():
    units = defaultdict(set)
    for language in LANGUAGES.values():
        for text, unit in entries(language, "units"):
            units[text].add(unit)
    assert not {text: some for text, some in units.items() if len(some) > 1}


@pytest.mark.parametrize("language", sorted(LANGUAGES))
def test_every_name_is_declared_for_a_field_that_exists(language):
    known = {"label", "soil_label"}.union(*map(roles.of_task, TASKS.values()))
    tables = LANGUAGES[language]
    named = {role for table in ("names", "weak", "with_unit") for role in tables.get(table, ())}
    assert named.union(*tables["several"].values()) <= known


@pytest.mark.parametrize(
    ("task", "heading"),
    [
        *(("strength", heading) for heading in ("Curing", "Weeks", "Years", "Horas", "Saat")),
        *(("strength", heading) for heading in ("Date cored", "Description", "Testigo", "Şahit")),
        *(("strength", heading) for heading in ("Trial 2", "Standard 28 days", "Labor 1", "Ort")),
        *(("strength", heading) for heading in ("Condition", "Voids", "FM", "SG", "Ton")),
        *(("strength", heading) for heading in ("Ec", "A/C", "Charge", "Módulo (MPa)")),
        *(("groutability", heading) for heading in ("EC", "Densidad relativa", "Nombre de coups")),
    ],
)
def test_a_heading_that_could_mean_two_things_is_left_open(task, heading):
    assert Brief(TASKS[task], "review", ReadOptions()).declared([heading]).role == ""
