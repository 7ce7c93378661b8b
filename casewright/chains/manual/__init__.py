"""What API, web and app cases share once their tests are written: marks, selection and updates."""
