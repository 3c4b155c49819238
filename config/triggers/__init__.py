from config.triggers.checks import load_triggers
from config.triggers.tables import MIB, CronTrigger, Fetch, Trigger, Triggers, Webhook

__all__ = ["MIB", "CronTrigger", "Fetch", "Trigger", "Triggers", "Webhook", "load_triggers"]
