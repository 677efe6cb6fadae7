<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="suregate" tests="6" failures="0" errors="0" skipped="0">
  <testsuite name="suregate" tests="1" failures="0" errors="0" skipped="0">
    <testcase name="verdict" classname="suregate">
      <properties>
        <property name="verdict" value="pass" />
        <property name="exit_code" value="0" />
      </properties>
      <system-out>All 4 deciding checks of G0, G1, G2 are shown to hold.</system-out>
    </testcase>
  </testsuite>
  <testsuite name="suregate.G0" tests="1" failures="0" errors="0" skipped="0">
    <testcase name="complete" classname="suregate.G0">
      <properties>
        <property name="role" value="decides" />
        <property name="n" value="600" />
        <property name="method" value="computed" />
      </properties>
    </testcase>
  </testsuite>
  <testsuite name="suregate.G1" tests="2" failures="0" errors="0" skipped="0">
    <testcase name="no-drop" classname="suregate.G1">
      <properties>
        <property name="role" value="decides" />
        <property name="estimate" value="+6.2 points" />
        <property name="interval" value="[+3.5, +8.9] at 95%" />
        <property name="must_be" value="above -2.0 points" />
        <property name="n" value="600" />
        <property name="method" value="exact McNemar test, melded interval (paired)" />
      </properties>
    </testcase>
    <testcase name="faster" classname="suregate.G1">
      <properties>
        <property name="role" value="reports" />
        <property name="estimate" value="0.8862x" />
        <property name="interval" value="[0.8293, 0.9333] at 95%" />
        <property name="must_be" value="below 1x" />
        <property name="n" value="600" />
        <property name="method" value="order statistics (paired)" />
      </properties>
    </testcase>
  </testsuite>
  <testsuite name="suregate.G2" tests="2" failures="0" errors="0" skipped="0">
    <testcase name="accuracy" classname="suregate.G2">
      <properties>
        <property name="role" value="decides" />
        <property name="estimate" value="86.3%" />
        <property name="interval" value="[83.3, 89.0] at 95%" />
        <property name="must_be" value="above 80.0%" />
        <property name="n" value="600" />
        <property name="method" value="Clopper-Pearson" />
      </properties>
    </testcase>
    <testcase name="tail" classname="suregate.G2">
      <properties>
        <property name="role" value="decides" />
        <property name="estimate" value="203" />
        <property name="interval" value="[190, 220] at 95%" />
        <property name="must_be" value="below 250" />
        <property name="n" value="300" />
        <property name="method" value="order statistics" />
      </properties>
    </testcase>
  </testsuite>
</testsuites>
