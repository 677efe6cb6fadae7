<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="suregate" tests="2" failures="0" errors="0" skipped="2">
  <testsuite name="suregate" tests="1" failures="0" errors="0" skipped="1">
    <testcase name="verdict" classname="suregate">
      <properties>
        <property name="verdict" value="inconclusive" />
        <property name="exit_code" value="2" />
        <property name="required_n" value="37" />
      </properties>
      <skipped message="inconclusive: candidate cannot be told apart from production: +35.0 points [-0.8, +63.6], p = 0.056; under 72 items per arm, a drop of 5.0 points is not ruled out.">candidate cannot be told apart from production: +35.0 points [-0.8, +63.6], p = 0.056; under 72 items per arm, a drop of 5.0 points is not ruled out.
A fresh run of 37 items per arm has an 80% chance to settle it. Do not top up this run until it passes, which inflates false passes: `suregate watch` can stop early.
On candidate vs production, Barnard's (p = 0.038) and Boschloo's (p = 0.038) would disagree with Fisher's test. Choose the test before the run, never after.</skipped>
    </testcase>
  </testsuite>
  <testsuite name="suregate.compare" tests="1" failures="0" errors="0" skipped="1">
    <testcase name="candidate vs production" classname="suregate.compare">
      <properties>
        <property name="role" value="decides" />
        <property name="estimate" value="+35.0 points" />
        <property name="interval" value="[-0.8, +63.6] at 95%" />
        <property name="must_be" value="above -5.0 points" />
        <property name="n" value="20" />
        <property name="method" value="Fisher's exact test, melded interval" />
      </properties>
      <skipped message="inconclusive: candidate cannot be told apart from production: +35.0 points [-0.8, +63.6], p = 0.056; under 72 items per arm, a drop of 5.0 points is not ruled out.">candidate cannot be told apart from production: +35.0 points [-0.8, +63.6], p = 0.056; under 72 items per arm, a drop of 5.0 points is not ruled out.</skipped>
    </testcase>
  </testsuite>
</testsuites>
