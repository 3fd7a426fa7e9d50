"""What the official guides say of each SPED book: which records are below which, and what their fields hold."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Book:
    name: str
    subject: Sequence[int]
    """The fields of 0000 that tell the establishment and the period."""
    reaches: Mapping[str, str]
    """For each parent, the last of the codes after its own that are below it."""
    kinds: Mapping[str, str]
    """For the most used records, a letter for each field from the second: text, amount or date."""

    def is_above(self, parent: str, record: str) -> bool:
        if parent == "0000":
            return True
        last = f"{parent[0]}989" if parent[1:] == "001" else self.reaches.get(parent, "")
        return parent < record <= last


def _book(name: str, subject: Sequence[int], reaches: str, kinds: str) -> Book:
    return Book(name, subject, *(dict(pair.split("-") for pair in text.split()) for text in (reaches, kinds)))


# A record that comes once and describes the whole file, as the address in 0005 does, reaches to Z999.
_ICMS = _book(
    "EFD ICMS/IPI",
    (4, 5, 7, 8, 10),
    """
    0002-Z999 0005-Z999 0100-Z999 0150-0175 0200-0221 0300-0305 1100-1110 1105-1110 1200-1210 1250-1255 1300-1320
    1310-1320 1350-1370 1390-1391 1500-1510 1700-1710 1900-1926 1910-1926 1920-1926 1921-1923 1970-1975 B020-B025
    B500-B510 C100-C197 C110-C116 C140-C141 C170-C181 C190-C191 C195-C197 C300-C330 C320-C330 C321-C330 C350-C390
    C370-C380 C400-C490 C405-C490 C420-C430 C425-C430 C460-C480 C470-C480 C500-C597 C590-C591 C595-C597 C600-C690
    C700-C791 C790-C791 C800-C857 C810-C815 C855-C857 C860-C897 C870-C880 C895-C897 D100-D197 D110-D120 D160-D162
    D195-D197 D300-D310 D350-D390 D355-D390 D365-D370 D400-D420 D410-D411 D500-D590 D600-D690 D695-D697 D696-D697
    D700-D737 D730-D731 D735-D737 D750-D761 D760-D761 E100-E116 E110-E116 E111-E113 E200-E250 E210-E250 E220-E240
    E300-E316 E310-E316 E311-E313 E500-E531 E520-E531 E530-E531 G110-G140 G125-G140 G130-G140 H005-H030 H010-H030
    K100-K302 K210-K215 K230-K235 K250-K255 K260-K265 K270-K275 K290-K292 K300-K302
    """,
    """
    0005-ttttttttt 0100-ttttttttttttt 0150-tttttttttttt 0200-ttttttttttat C100-ttttttttddataaataaaaaaaaaaaa
    C170-tttataattttaaaaaatttaaataaaaataaaaata C190-ttaaaaaaaat C197-tttaaaa C500-tttttttttddaaaaaaaaaataatt
    C590-ttaaaaaaat D100-tttttttttddttaataaaatttt D190-ttaaaaat E110-aaaaaaaaaaaaaa E111-tta H005-dat
    H010-ttaaatttta K200-dtatt
    """,
)
_CONTRIBUTIONS = _book(
    "EFD Contribuições",
    (6, 7, 9, 13),
    """
    0110-Z999 0140-0450 0200-0208 1010-1011 1100-1102 1101-1102 1200-1220 1500-1502 1501-1502 1600-1620 1800-1809
    A010-A170 A100-A170 C010-C890 C100-C175 C180-C188 C190-C199 C380-C385 C395-C396 C400-C489 C405-C485 C490-C499
    C500-C509 C600-C609 C800-C830 C860-C890 D010-D609 D100-D111 D200-D209 D300-D309 D350-D359 D500-D509 D600-D609
    F010-F800 F100-F111 F120-F129 F130-F139 F200-F211 F500-F509 F510-F519 F550-F559 F560-F569 I010-I399 I100-I399
    I200-I399 I300-I399 M100-M115 M110-M115 M200-M230 M210-M230 M220-M225 M400-M410 M500-M515 M510-M515 M600-M630
    M610-M630 M620-M625 M800-M810 P010-P199 P100-P199 P200-P210
    """,
    """
    0100-ttttttttttttt 0140-tttttttt 0150-tttttttttttt 0200-tttttttttta A100-ttttttttddataaaaaaaa
    A170-tttaatttaaataaatt C100-ttttttttddataaataaaaaaaaaaaa C170-tttataattttaaaaaatttaaataaaaataaaaat
    C175-taataaaaataaaaatt C190-tddttta C500-ttttttddaataa D100-tttttttttddttaataaaatt F100-tttdataaataaattttt
    I200-ttatt M200-aaaaaaaaaaaa M600-aaaaaaaaaaaa
    """,
)
_ECD = _book(
    "ECD",
    (3, 4, 6, 18),
    """
    0150-0180 C040-C650 C050-C051 C150-C155 C600-C650 I010-I555 I012-I015 I030-I555 I050-I053 I150-I157 I155-I157
    I200-I250 I300-I310 I350-I355 I550-I555 J005-J801 J210-J215 J900-J935 K030-K115 K100-K115 K110-K115 K200-K315
    K300-K315 K310-K315
    """,
    """
    0150-tttttttttttt I050-dtttttt I150-dd I155-ttataaat I200-tdat I250-ttattttt I355-ttat
    """,
)
_ECF = _book(
    "ECF",
    (4, 10, 11, 15),
    """
    0010-Z999 0020-Z999 0030-Z999 C040-C355 C050-C053 C150-C157 C155-C157 C350-C355 E010-E015 E030-E355 J050-J053
    K030-K356 K155-K156 K355-K356 L030-L300 M030-M510 M300-M315 M310-M312 M350-M365 M360-M362 M410-M415 N030-N670
    P030-P500 T030-T181 U030-U182 V010-V100 V030-V100 W100-W250 W200-W250 X340-X357 X365-X366 X370-X375 Y680-Y681
    """,
    "",
)


def book_of(opening: Sequence[str]) -> Book:
    """From the fields of the 0000 record, where only EFD ICMS/IPI has a date in the fourth."""
    named = {"LECD": _ECD, "LECF": _ECF}.get("".join(opening[1:2]))
    return named or (_ICMS if len("".join(opening[3:4])) == 8 else _CONTRIBUTIONS)
