# Trixie, since git reads repositories that keep their refs in reftable only from 2.45 on.
FROM python:3.13-slim-trixie
COPY . /src/
# The action builds this image in every job, so there is one step, in which apt and pip work side by side.
# Of git, only its own program: the gate never fetches, so it needs neither Perl nor the network helpers.
# Of SciPy, only the special functions. A test runs each of the package's imports in the image.
# The last line compiles the modules that every step loads.
RUN set -e; cd /tmp; \
    (apt-get update -qq && apt-get download -qq git && dpkg-deb --fsys-tarfile git_*.deb | tar -xC / ./usr/bin/git) & \
    PIP_NO_CACHE_DIR=1 python -I /src/composite/environment.py; \
    wait $!; \
    cd /usr/local/lib/python3.13/site-packages; \
    find numpy scipy -type d -name tests -prune -exec rm -r {} +; \
    rm -rf /tmp/git_*.deb /var/lib/apt/lists/* /var/cache/apt/*.bin zstandard/_cffi*; \
    cd scipy; \
    rm -r cluster fft fftpack integrate interpolate io ndimage optimize signal spatial stats; \
    printf '#!/bin/sh\nexec python -I -m gate "$@"\n' >/usr/local/bin/suregate; \
    chmod +x /usr/local/bin/suregate; \
    python -I -c "import gate.cli.main, gate.github.action"

# No shell, which would drop the hyphenated INPUT_ variables; -I keeps the workspace off the import path.
ENTRYPOINT ["python", "-I", "-m", "gate"]
CMD ["action"]
