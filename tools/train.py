"""``mmseg-rpcc train``, at the place and with the flags that mmseg users know."""

import sys

from mmseg_rpcc.cli import main

if __name__ == '__main__':
    main(['train', *sys.argv[1:]])
