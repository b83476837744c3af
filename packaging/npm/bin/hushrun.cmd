@node "%~dp0launch-js" %*
