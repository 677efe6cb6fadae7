<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="suregate" tests="3" failures="3" errors="0" skipped="0">
  <testsuite name="suregate" tests="1" failures="1" errors="0" skipped="0">
    <testcase name="verdict" classname="suregate">
      <properties>
        <property name="verdict" value="fail" />
        <property name="exit_code" value="1" />
      </properties>
      <failure message="fail: production is significantly worse than candidate: -6.2 points [-8.9, -3.5], p = 1.2e-06. Also failing: returns.">production is significantly worse than candidate: -6.2 points [-8.9, -3.5], p = 1.2e-06. Also failing: returns.
Fix the cause, then evaluate again. Repeating the run until it passes only finds a lucky one.</failure>
    </testcase>
  </testsuite>
  <testsuite name="suregate.compare" tests="2" failures="2" errors="0" skipped="0">
    <testcase name="production vs candidate" classname="suregate.compare">
      <properties>
        <property name="role" value="decides" />
        <property name="estimate" value="-6.2 points" />
        <property name="interval" value="[-8.9, -3.5] at 95%" />
        <property name="must_be" value="above -5.0 points" />
        <property name="n" value="600" />
        <property name="method" value="exact McNemar test, melded interval (paired)" />
      </properties>
      <failure message="fail: production is significantly worse than candidate: -6.2 points [-8.9, -3.5], p = 1.2e-06.">production is significantly worse than candidate: -6.2 points [-8.9, -3.5], p = 1.2e-06.</failure>
    </testcase>
    <testcase name="production vs candidate: returns" classname="suregate.compare">
      <properties>
        <property name="role" value="vetoes" />
        <property name="estimate" value="-9.8 points" />
        <property name="interval" value="[-16.1, -4.0] at 97.5%" />
        <property name="must_be" value="at least 0" />
        <property name="n" value="193" />
        <property name="method" value="exact McNemar test, melded interval (paired)" />
      </properties>
      <failure message="fail: production is significantly worse than candidate on task returns: -9.8 points [-16.1, -4.0], p = 6.6e-05.">production is significantly worse than candidate on task returns: -9.8 points [-16.1, -4.0], p = 6.6e-05.</failure>
    </testcase>
  </testsuite>
</testsuites>
