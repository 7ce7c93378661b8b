"""Postman's dynamic variables, such as {{$randomInt}}, as values that are drawn anew on each run.

Each has the form that Postman documents. Hosts and addresses are ones reserved for examples.
"""

import random
import time
from typing import Any

from casewright.targets.api.helpers.making import iso_time, javascript_date, letters
from casewright.targets.api.values import FRESH_UUID, Expr, text


def _between(low: int, high: int) -> Expr:
    return Expr(f"random.randint({low}, {high})", lambda _: random.randint(low, high), "{random number}")


def _one_of(*choices: Any) -> Expr:
    return Expr(f"random.choice({list(choices)})", lambda _: random.choice(choices), "{random choice}")


def _hex(digits: int) -> Expr:
    size = digits // 2
    return Expr(f"random.randbytes({size}).hex()", lambda _: random.randbytes(size).hex(), "{random hex}")


def _date(low: int, high: int) -> Expr:
    code = f"javascript_date(days=random.uniform({low}, {high}))"
    return Expr(code, lambda _: javascript_date(random.uniform(low, high)), "{random date}")


_WORD = Expr("letters()", lambda _: letters(), "{random word}")
_NAME = Expr("letters().title()", lambda _: letters().title(), "{random name}")
_WORDS = text(_WORD, " ", _WORD, " ", _WORD)
_SENTENCE = text(_NAME, " ", _WORD, " ", _WORD, ".")
_DOMAIN = text(_WORD, ".example.com")
_PHONE = text(_between(201, 989), "-555-0", _between(100, 199))
_EXTENSION = _one_of("pdf", "png", "txt", "mp4")
_DIRECTORY = text("/home/", _WORD)
_MONTHS = "January February March April May June July August September October November December"
_IMAGES = "Avatar Abstract Animals Business Cats City Food Nightlife Fashion People Nature Sports Transport"

# Each key has the names that share a value, without their "$random".
_RANDOM: dict[str, str | Expr] = {
    "UUID": FRESH_UUID,
    "Int": _between(0, 1000),
    "Boolean": _one_of(True, False),
    "AlphaNumeric": _one_of(*"abcxyz0189"),
    "Color": _one_of("red", "green", "blue", "grey"),
    "HexColor": text("#", _hex(6)),
    "Abbreviation": _one_of("SQL", "PCI", "JSON", "HTTP"),
    "IP": text("203.0.113.", _between(1, 254)),
    "IPV6": text("2001:0db8:0000:0000:0000:0000:", _hex(4), ":", _hex(4)),
    "MACAddress": text("02:00:00:", _hex(2), ":", _hex(2), ":", _hex(2)),
    "Password": text(_NAME, _between(1_000_000, 9_999_999)),
    "Locale": _one_of("en", "zh", "de", "fr"),
    "UserAgent": text("Mozilla/5.0 (X11; Linux x86_64) Gecko/20100101 Firefox/", _between(100, 140), ".0"),
    "Protocol": _one_of("http", "https"),
    "Semver": text(_between(0, 9), ".", _between(0, 9), ".", _between(0, 9)),
    "FirstName LastName City Product ProductAdjective ProductMaterial Department": _NAME,
    "JobArea JobDescriptor JobType": _NAME,
    "FullName JobTitle ProductName": text(_NAME, " ", _NAME),
    "NamePrefix": _one_of("Mr.", "Ms.", "Dr."),
    "NameSuffix": _one_of("Jr.", "MD", "PhD"),
    "PhoneNumber": _PHONE,
    "PhoneNumberExt": text(_between(10, 99), "-", _PHONE),
    "StreetName": text(_NAME, " Street"),
    "StreetAddress": text(_between(1, 9999), " ", _NAME, " Street"),
    "Country": _one_of("China", "France", "Kenya", "Peru"),
    "CountryCode": _one_of("CN", "FR", "KE", "PE"),
    "Latitude": text(_between(-89, 89), ".", _between(1000, 9999)),
    "Longitude": text(_between(-179, 179), ".", _between(1000, 9999)),
    " ".join(["ImageUrl", *(f"{topic}Image" for topic in _IMAGES.split())]): text(
        "https://example.com/", _WORD, ".jpg"
    ),
    "ImageDataUri": text(
        "data:image/svg+xml;charset=UTF-8,%3Csvg%20xmlns%3D%22http%3A%2F%2Fwww.w3.org%2F2000%2Fsvg%22%20id%3D%22",
        _WORD,
        "%22%2F%3E",
    ),
    "BankAccount": text(_between(10_000_000, 99_999_999)),
    "BankAccountName": _one_of("Savings Account", "Checking Account"),
    "CreditCardMask": text(_between(1000, 9999)),
    "BankAccountBic": _one_of("TESTDEFF", "TESTGB2L", "TESTFRPPXXX"),
    "BankAccountIban": _one_of("DE89370400440532013000", "GB82WEST12345698765432"),
    "TransactionType": _one_of("invoice", "payment", "deposit", "withdrawal"),
    "CurrencyCode": _one_of("CNY", "EUR", "USD"),
    "CurrencyName": _one_of("Yuan Renminbi", "Euro", "US Dollar"),
    "CurrencySymbol": _one_of("$", "£", "¥"),
    "Bitcoin": text("1", _between(111, 119), *[_one_of("AbCdEfGhJkMn", "PqRsTuVwXyZa", "z9Y8x7W6v5U4")] * 2),
    "Price": text(_between(100, 998), ".", _between(10, 99)),
    "CompanyName": text(_NAME, " Group"),
    "CompanySuffix": _one_of("Inc", "LLC", "Group"),
    "DatabaseColumn": _one_of("updatedAt", "title", "group"),
    "DatabaseType": _one_of("tinyint", "text", "double"),
    "DatabaseCollation": _one_of("utf8_bin", "cp1250_bin"),
    "DatabaseEngine": _one_of("InnoDB", "MEMORY", "ARCHIVE"),
    "DateFuture": _date(1, 365),
    "DatePast": _date(-365, -1),
    "DateRecent": _date(-1, 0),
    "Weekday": _one_of("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"),
    "Month": _one_of(*_MONTHS.split()),
    "DomainName": _DOMAIN,
    "DomainSuffix": _one_of("com", "net", "org"),
    "Email ExampleEmail": text(_WORD, "@example.com"),
    "Url": text("https://", _DOMAIN),
    "FileName CommonFileName": text(_WORD, ".", _EXTENSION),
    "FileType CommonFileType": _one_of("application", "image", "text", "video"),
    "FileExt CommonFileExt": _EXTENSION,
    "FilePath": text(_DIRECTORY, "/", _WORD, ".", _EXTENSION),
    "DirectoryPath": _DIRECTORY,
    "MimeType": _one_of("application/pdf", "image/png", "text/plain"),
    "UserName DomainWord Word LoremWord Noun Verb Adjective BsAdjective BsBuzz BsNoun": _WORD,
    "CatchPhraseAdjective CatchPhraseDescriptor CatchPhraseNoun": _WORD,
    "Ingverb": text(_WORD, "ing"),
    "Words LoremWords Bs CatchPhrase": _WORDS,
    "LoremSlug": text(_WORD, "-", _WORD, "-", _WORD),
    "Phrase LoremSentence LoremText LoremLines": _SENTENCE,
    "LoremSentences LoremParagraph": text(_SENTENCE, " ", _SENTENCE),
    "LoremParagraphs": text(_SENTENCE, "\n", _SENTENCE, "\n", _SENTENCE),
}
DYNAMIC: dict[str, str | Expr] = {
    "$guid": FRESH_UUID,
    "$timestamp": Expr("int(time.time())", lambda _: int(time.time()), "{now}"),
    "$isoTimestamp": Expr("iso_time()", lambda _: iso_time(), "{now}"),
    "$Date.now": Expr("int(time.time() * 1000)", lambda _: int(time.time() * 1000), "{now}"),  # of scripts
    **{f"$random{name}": value for names, value in _RANDOM.items() for name in names.split()},
}


def is_unique(value: Any) -> bool:
    """Whether no record can have this value already. A small random number can."""
    return isinstance(value, Expr) and any(
        part in (FRESH_UUID, _WORD, _NAME) for part in value.parts or [value]
    )
