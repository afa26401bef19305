PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
INSTALLED := .venv/.installed

.PHONY: install demo docs test test-system lint ltp peers

install: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/pip install -c constraints.txt -e '.[dev]'
	touch $@

demo: $(INSTALLED)
	test -f demo/evertag.yaml || $(BIN)/evertag init demo --demo
	$(BIN)/evertag run --project demo

docs: $(INSTALLED)
	$(BIN)/python docs/make_settings.py

test: $(INSTALLED)
	$(BIN)/pytest -n auto --dist worksteal -m "not slow"

# The daemon's test mostly waits for the next minute, so one more worker than there are cores pays.
test-system: $(INSTALLED)
	$(BIN)/pytest -n 3 --dist worksteal -m slow

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy

# pyltp has no wheel past Python 3.10. A pyenv shim is on PATH even when it cannot run, so each one is tried.
ltp: .venv-ltp/.installed

.venv-ltp/.installed:
	@for python in python3.10 "$$(pyenv prefix 3.10 2>/dev/null)/bin/python3.10"; do \
		"$$python" -c '' 2>/dev/null && exec "$$python" -m venv .venv-ltp; \
	done; \
	echo 'pyltp needs Python 3.10, on PATH as python3.10 or installed with pyenv.' >&2; exit 1
	.venv-ltp/bin/pip install --only-binary :all: pyltp==0.4.0
	touch $@

# Flair needs an older transformers than evertag does, so the peers of benchmarks/peers.py have an environment apart.
peers: .venv-peers/.installed $(INSTALLED)
	$(BIN)/pip install ltp-extension

.venv-peers/.installed:
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/pip install --no-compile 'spacy>=3.8,<3.9' 'flair>=0.15,<0.16'
	touch $@
