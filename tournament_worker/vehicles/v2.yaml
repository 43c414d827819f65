# DeepRacer's car for models of version 2: that of version 1 under another shell.
extends: v1
