<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="suregate" tests="8" failures="4" errors="0" skipped="1">
  <testsuite name="suregate" tests="1" failures="1" errors="0" skipped="0">
    <testcase name="verdict" classname="suregate">
      <properties>
        <property name="verdict" value="inconclusive" />
        <property name="exit_code" value="3" />
        <property name="required_n" value="1400" />
      </properties>
      <failure message="inconclusive: G2: this record is made up, to hold every key of format 1.">G2: this record is made up, to hold every key of format 1.
Run `suregate plan` first.
Diagnostic run: provenance was not checked, so this is no evidence for a merge.
Left out: 233 items.</failure>
    </testcase>
  </testsuite>
  <testsuite name="suregate.G1.provenance" tests="1" failures="0" errors="0" skipped="0">
    <testcase name="datasets" classname="suregate.G1.provenance" />
  </testsuite>
  <testsuite name="suregate.G2.provenance" tests="1" failures="1" errors="0" skipped="0">
    <testcase name="review" classname="suregate.G2.provenance">
      <failure message="inconclusive: No review is recorded.">No review is recorded.
  wanted: reviews/G2.json</failure>
    </testcase>
  </testsuite>
  <testsuite name="suregate.G1" tests="2" failures="0" errors="0" skipped="0">
    <testcase name="complete" classname="suregate.G1">
      <properties>
        <property name="role" value="validates" />
        <property name="n" value="20" />
        <property name="method" value="computed" />
      </properties>
    </testcase>
    <testcase name="rare" classname="suregate.G1">
      <properties>
        <property name="role" value="decides" />
        <property name="estimate" value="&lt;= 16.8%" />
        <property name="interval" value="[0.0, 16.8] at 95%" />
        <property name="must_be" value="below 25.0%" />
        <property name="n" value="20" />
        <property name="method" value="Clopper-Pearson" />
      </properties>
    </testcase>
  </testsuite>
  <testsuite name="suregate.G2" tests="3" failures="2" errors="0" skipped="1">
    <testcase name="speed" classname="suregate.G2">
      <properties>
        <property name="role" value="decides" />
        <property name="estimate" value="0.95" />
        <property name="interval" value="[0.85, 1.05] at 95%" />
        <property name="must_be" value="below 1" />
        <property name="n" value="373" />
        <property name="method" value="percentile bootstrap" />
      </properties>
      <failure message="inconclusive: model's median speed_kt is not shown to be below 1: 0.95 [0.85, 1.05], n = 373.">model's median speed_kt is not shown to be below 1: 0.95 [0.85, 1.05], n = 373.</failure>
    </testcase>
    <testcase name="tail" classname="suregate.G2">
      <properties>
        <property name="role" value="cautions" />
        <property name="estimate" value="210" />
        <property name="interval" value="[180, inf] at 95%" />
        <property name="must_be" value="below 250" />
        <property name="n" value="12" />
        <property name="method" value="percentile bootstrap" />
      </properties>
      <failure message="inconclusive: tail was judged.">tail was judged.</failure>
    </testcase>
    <testcase name="beats-control" classname="suregate.G2">
      <properties>
        <property name="role" value="reports" />
        <property name="estimate" value="1.2x" />
        <property name="must_be" value="below 1x" />
        <property name="n" value="100" />
        <property name="method" value="estimates compared, no interval" />
      </properties>
      <skipped message="fail: beats-control was judged.">beats-control was judged.</skipped>
    </testcase>
  </testsuite>
</testsuites>
