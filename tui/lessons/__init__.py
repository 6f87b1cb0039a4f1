"""Lessons: screens with a few sentences and a measured claim."""
