"""Text analysis, with one profile for each language: spelling, numbers, stop words, stems and phonetic keys."""

from raadi.language.identification import identify
from raadi.language.profile import AUTO, GENERAL, Profile, Token, language_code, profile

__all__ = ["AUTO", "GENERAL", "Profile", "Token", "identify", "language_code", "profile"]
