<?xml version="1.0" encoding="UTF-8"?>
<schemalist gettext-domain="stridescope">
  <schema id="app.stridescope.Stridescope" path="/app/stridescope/Stridescope/">
    <key name="style" type="s">
      <choices>
        <choice value="system"/>
        <choice value="light"/>
        <choice value="dark"/>
      </choices>
      <default>'system'</default>
      <summary>Light or dark style</summary>
    </key>
    <key name="high-contrast" type="b">
      <default>false</default>
      <summary>Whether diagrams have high contrast even if the desktop has not</summary>
    </key>
    <key name="text-size" type="i">
      <range min="80" max="200"/>
      <default>100</default>
      <summary>Size of text and diagrams, in percent of the desktop’s</summary>
    </key>
    <key name="import-paths" type="as">
      <default>[]</default>
      <summary>Folders that scripts may import Python packages from</summary>
    </key>
    <key name="pytorch-choices" type="a(aysssasb)">
      <default>[]</default>
      <summary>What “Your PyTorch” means for each script, the latest first</summary>
      <description>The script, the host, the Python, the working folder, the arguments, and whether the host’s Stridescope runs it.</description>
    </key>
    <key name="recent-files" type="as">
      <default>[]</default>
      <summary>Addresses of the files opened last, the latest first</summary>
    </key>
    <key name="window-size" type="(ii)">
      <default>(1440, 900)</default>
      <summary>Width and height of a new window</summary>
    </key>
    <key name="window-maximized" type="b">
      <default>false</default>
      <summary>Whether a new window is maximised</summary>
    </key>
    <key name="script-width" type="i">
      <range min="280" max="1200"/>
      <default>360</default>
      <summary>Width of the script pane</summary>
    </key>
  </schema>
</schemalist>
