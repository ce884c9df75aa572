"""Everything that is too large for history: content-addressed files under SKLO_HOME."""

from sklo.store.objects import Store

__all__ = ["Store"]
