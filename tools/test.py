"""``mmseg-rpcc test``, at the place and with the flags that mmseg users know."""

import sys

from mmseg_rpcc.cli import main

if __name__ == '__main__':
    main(['test', *sys.argv[1:]])
