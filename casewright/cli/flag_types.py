"""Reading the text of one flag. argparse shows what these raise."""

import argparse
import json


def assignment(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name and equals):
        raise argparse.ArgumentTypeError("write it as NAME=VALUE")
    return name, value


def capability(text: str) -> tuple[str, object]:
    name, value = assignment(text)
    is_number = value.isdecimal() and "version" not in name.lower()  # a version such as 17 is text
    if is_number or value.lower() in ("true", "false") or value.startswith(("{", "[")):
        try:
            return name, json.loads(value.lower() if value.isalpha() else value)
        except ValueError:
            raise argparse.ArgumentTypeError(f"the value of {name} is not valid JSON") from None
    return name, value


def days(text: str) -> float:
    if not text.replace(".", "", 1).isdecimal():
        raise argparse.ArgumentTypeError("give a number of days, 0 or more")
    return float(text)


def count(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError("give a whole number, 1 or more")
    return int(text)


def header(text: str) -> tuple[str, str]:
    name, colon, value = text.partition(":")
    if not (name.strip() and colon):
        raise argparse.ArgumentTypeError("write it as 'Name: value'")
    return name.strip(), value.strip()
