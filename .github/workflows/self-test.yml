# Both forms of the action, on the generated data in examples/.
name: Self-test

on:
  pull_request:
  push:
    branches: [main]
  workflow_call:

permissions:
  contents: read

jobs:
  container:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - name: Stand in for an evaluation, since committed results are no evidence of a pull request
        shell: bash
        run: cp -R examples build
      - name: An improvement passes
        id: improvement
        uses: ./
        with:
          results: build/improvement/*.json
          baseline: production
          comment: false
      - name: A regression fails
        id: regression
        continue-on-error: true
        uses: ./
        with:
          results: build/regression/*.json
          baseline: production
          comment: false
      - name: 35% against 70% at n = 20 warns
        id: underpowered
        uses: ./
        with:
          results: build/underpowered/*.json
          baseline: production
          comment: false
      - name: Each ended as it should
        env:
          STEPS: ${{ toJSON(steps) }}
        run: python3 .github/self_test.py

  composite:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - name: Stand in for an evaluation, since committed results are no evidence of a pull request
        shell: bash
        run: cp -R examples build
      - name: An improvement passes
        id: improvement
        uses: ./composite
        with:
          results: build/improvement/*.json
          baseline: production
          comment: false
      - name: A regression fails
        id: regression
        continue-on-error: true
        uses: ./composite
        with:
          results: build/regression/*.json
          baseline: production
          comment: false
      - name: 35% against 70% at n = 20 warns
        id: underpowered
        uses: ./composite
        with:
          results: build/underpowered/*.json
          baseline: production
          comment: false
      - name: Each ended as it should
        env:
          STEPS: ${{ toJSON(steps) }}
        run: python .github/self_test.py
