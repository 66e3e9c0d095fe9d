# Every target sets up what it needs. See docs/development.md.

export RASTER CHART
SOURCE := __init__.py plugin processing_provider
QGIS_PYTHON := .ci/env python
ENGINE_PYTHON := .ci/env engine-python
LAUNCH := plugin/bridge/launch.py
QGIS_PYTEST := QT_QPA_PLATFORM=offscreen $(QGIS_PYTHON) -m pytest -q
ALGORITHM_TESTS := tests/processing_provider
ENGINE_TESTS := tests/core tests/engine

.PHONY: demo qgis test environment lint test-engine test-algorithms test-qgis bench zip

demo: ## Map the simulated example, or RASTER=... CHART=..., into build/demo
	$(QGIS_PYTHON) $(LAUNCH) docs.demo

qgis: ## Open QGIS with the plugin and the demo project, in a profile of its own
	test -f build/demo/demo.qgz || $(MAKE) demo
	mkdir -p build/qgis/profiles/default/python/plugins build/qgis/profiles/default/QGIS
	ln -sfn "$$PWD" build/qgis/profiles/default/python/plugins/floewise
	grep -qs '^floewise=' build/qgis/profiles/default/QGIS/QGIS3.ini || \
	  printf '[PythonPlugins]\nfloewise=true\n' >> build/qgis/profiles/default/QGIS/QGIS3.ini
	.ci/env qgis --profiles-path "$$PWD/build/qgis" --project "$$PWD/build/demo/demo.qgz"

test: environment ## Every check, on two cores
	OMP_NUM_THREADS=1 $(MAKE) -j2 test-algorithms test-qgis test-engine lint

environment:
	.ci/env true

lint:
	$(ENGINE_PYTHON) -m ruff check .
	$(ENGINE_PYTHON) -m ruff format --check .
	@# The checkout can have any name, and mypy needs the package's.
	mkdir -p build/package/floewise
	for part in $(SOURCE); do ln -sfn "$$PWD/$$part" build/package/floewise/$$part; done
	MYPYPATH=build/package $(ENGINE_PYTHON) -m mypy -p floewise
	$(ENGINE_PYTHON) -m bandit -q -r $(SOURCE)
	@# The plugin repository scans the zip for secrets. Only conda brings actionlint.
	git archive HEAD | tar t | grep -v '/$$' | xargs $(ENGINE_PYTHON) -m detect_secrets.pre_commit_hook --no-verify
	.ci/env sh -c '! command -v actionlint || actionlint'

test-engine:
	$(ENGINE_PYTHON) -m pytest -q -p no:pytest_qgis $(ENGINE_TESTS)

test-algorithms:
	$(QGIS_PYTEST) $(ALGORITHM_TESTS)

test-qgis:
	$(QGIS_PYTEST) tests $(ENGINE_TESTS:%=--ignore=%) --ignore=$(ALGORITHM_TESTS)

bench: ## All benchmarks, or some: ONLY="networks accuracy"
	test -d build/peers || $(ENGINE_PYTHON) -m pip install -q --no-deps --target build/peers \
	  scikit-activeml iteration-utilities makefun
	$(ENGINE_PYTHON) $(LAUNCH) tests.benchmarks.main $(ONLY)

zip: ## dist/floewise.zip, from the last commit
	mkdir -p dist
	git archive --prefix=floewise/ -o dist/floewise.zip HEAD
