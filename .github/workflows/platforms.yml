# Installs the zip in QGIS, sets up the engine as a user would, and maps the example.
name: Platforms

on:
  push:
    branches: [main]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  example:
    strategy:
      fail-fast: false
      matrix:
        os: [windows-latest, macos-latest, macos-15-intel]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 40
    defaults:
      run:
        shell: bash -el {0}
    env:
      QGIS_CUSTOM_CONFIG_PATH: ${{ github.workspace }}/build/qgis
      QT_QPA_PLATFORM: offscreen
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        with:
          environment-name: qgis
          create-args: qgis=3.44
      - name: Install the plugin
        run: |
          git archive --prefix=floewise/ -o floewise.zip HEAD
          python -m zipfile -e floewise.zip build/qgis/profiles/default/python/plugins
          qgis_process plugins enable floewise
      - name: Set up the engine
        run: qgis_process run floewise:setupengine
      - name: Map the example
        run: |
          qgis_process run floewise:examplescene --RASTER=scene.tif --CHART=chart.gpkg --TRUTH=truth.tif
          qgis_process run floewise:mapfromchart --RASTER=scene.tif --CHART=chart.gpkg --OUTPUT=map.tif
      - name: Check the map
        run: |
          python - <<'END'
          from osgeo import gdal

          mapped, truth = (gdal.Open(name).ReadAsArray() for name in ("map.tif", "truth.tif"))
          accuracy = (mapped == truth)[truth != 255].mean()
          assert accuracy > 0.8, accuracy
          END
