# The action builds this image in every job, so each step is kept short.
FROM python:3.13-slim-trixie AS git
# Trixie, since git reads repositories that keep their refs in reftable only from 2.45 on.
# Only git's own program: the gate never fetches, so it needs neither Perl nor the network helpers.
RUN apt-get update -qq && cd /tmp && apt-get download -qq git && dpkg-deb --extract git_*.deb /git

FROM python:3.13-slim-trixie
COPY requirements.txt /src/
# Of SciPy, the gate uses only the special functions. A test runs each of the package's imports in the image.
RUN pip install --quiet --no-cache-dir --no-compile --disable-pip-version-check --root-user-action ignore \
      --require-hashes --only-binary :all: --no-deps --requirement /src/requirements.txt \
 && cd /usr/local/lib/python3.13/site-packages \
 && find numpy scipy -type d -name tests -prune -exec rm -r {} + \
 && rm -f zstandard/_cffi* \
 && cd scipy && rm -r cluster fft fftpack integrate interpolate io ndimage optimize signal spatial stats
COPY --from=git /git/usr/bin/git /usr/bin/git
COPY . /src/
# The imports compile only the modules that a run loads.
RUN pip install --quiet --no-cache-dir --disable-pip-version-check --root-user-action ignore \
      --no-index --no-build-isolation /src \
 && rm -r /src \
 && python -I -c "import gate.cli.main, gate.github.action, duckdb, git, requests, scipy.special, yaml"

# No shell, which would drop the hyphenated INPUT_ variables; -I keeps the workspace off the import path.
ENTRYPOINT ["python", "-I", "-m", "gate"]
CMD ["action"]
