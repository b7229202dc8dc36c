"""`python -m mokata`."""

from mokata.errors import MokataError
from mokata.providers import load_provider

try:
    main = load_provider("cli")
except MokataError as error:
    raise SystemExit(f"error: {error}") from None
main()
