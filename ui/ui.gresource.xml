<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/app/stridescope/Stridescope">
    <file>style.css</file>
    <file>compare/sts-compare-pane.ui</file>
    <file>lesson/sts-prose-pane.ui</file>
    <file>lesson/sts-start-page.ui</file>
    <file>panes/sts-editor.ui</file>
    <file>panes/sts-explore-page.ui</file>
    <file>panes/sts-inspector.ui</file>
    <file>panes/sts-notice.ui</file>
    <file>panes/sts-output-pane.ui</file>
    <file>panes/sts-statistics-pane.ui</file>
    <file>panes/sts-step-bar.ui</file>
    <file>panes/sts-tensor-item.ui</file>
    <file>panes/sts-tensor-list.ui</file>
    <file>present/sts-presenter.ui</file>
    <file>window/sts-header.ui</file>
    <file>window/sts-preferences.ui</file>
    <file>window/sts-main-window.ui</file>
  </gresource>
</gresources>
