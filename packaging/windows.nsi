; For one user, with no administrator. /S is silent. The folder is fixed, so that only MelGUI's own files are ever removed.
Target amd64-unicode
Name "MelGUI ${VERSION}"
OutFile "${OUTPUT}"
Icon "${RUNTIME}/melgui.ico"
RequestExecutionLevel user
ManifestDPIAware true
SetCompressor zlib
Page instfiles
UninstPage uninstConfirm
UninstPage instfiles
UninstallText "This removes MelGUI. Your studies, reports and settings are left as they are."

!define LISTING "Software\Microsoft\Windows\CurrentVersion\Uninstall\MelGUI"
; Windows 10 and later have this folder on each user's PATH.
!define COMMANDS "$LOCALAPPDATA\Microsoft\WindowsApps"

!macro RemoveRuntime
  StrCpy $INSTDIR "$LOCALAPPDATA\Programs\MelGUI"
  ClearErrors
  ; A library that is in use cannot be deleted.
  Delete "$INSTDIR\runtime\python311.dll"
  IfErrors 0 +4
    MessageBox MB_ICONSTOP "Close MelGUI first, then try again." /SD IDOK
    SetErrorLevel 2
    Abort
  RMDir /r "$INSTDIR\runtime"
!macroend

Section
  !insertmacro RemoveRuntime
  SetOutPath "$INSTDIR\runtime"
  File /r "${RUNTIME}/*"
  WriteUninstaller "$INSTDIR\Uninstall.exe"

  SetOutPath "$PROFILE"
  CreateShortcut "$SMPROGRAMS\MelGUI.lnk" "$INSTDIR\runtime\pythonw.exe" "-I -m melgui" "$INSTDIR\runtime\melgui.ico"
  CreateDirectory "${COMMANDS}"
  FileOpen $0 "${COMMANDS}\melgui.cmd" w
  FileWrite $0 '@"%LOCALAPPDATA%\Programs\MelGUI\runtime\python.exe" -I -m melgui %*$\r$\n'
  FileClose $0

  WriteRegStr HKCU "Software\Classes\.melgui" "" "MelGUI.Study"
  WriteRegStr HKCU "Software\Classes\MelGUI.Study" "" "MelGUI study"
  WriteRegStr HKCU "Software\Classes\MelGUI.Study\DefaultIcon" "" "$INSTDIR\runtime\melgui.ico"
  WriteRegStr HKCU "Software\Classes\MelGUI.Study\shell\open\command" "" '"$INSTDIR\runtime\pythonw.exe" -I -m melgui "%1"'
  WriteRegStr HKCU "${LISTING}" "DisplayName" "MelGUI"
  WriteRegStr HKCU "${LISTING}" "DisplayVersion" "${VERSION}"
  WriteRegStr HKCU "${LISTING}" "DisplayIcon" "$INSTDIR\runtime\melgui.ico"
  WriteRegStr HKCU "${LISTING}" "UninstallString" '"$INSTDIR\Uninstall.exe"'
  WriteRegStr HKCU "${LISTING}" "QuietUninstallString" '"$INSTDIR\Uninstall.exe" /S'
  System::Call "shell32::SHChangeNotify(i 0x08000000, i 0, p 0, p 0)"
SectionEnd

Section Uninstall
  !insertmacro RemoveRuntime
  Delete "$INSTDIR\Uninstall.exe"
  RMDir "$INSTDIR"
  Delete "$SMPROGRAMS\MelGUI.lnk"
  Delete "${COMMANDS}\melgui.cmd"
  DeleteRegKey HKCU "Software\Classes\.melgui"
  DeleteRegKey HKCU "Software\Classes\MelGUI.Study"
  DeleteRegKey HKCU "${LISTING}"
SectionEnd
