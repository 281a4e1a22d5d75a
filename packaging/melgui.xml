<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-melgui">
    <comment>MelGUI study</comment>
    <icon name="melgui"/>
    <glob pattern="*.melgui"/>
  </mime-type>
</mime-info>
