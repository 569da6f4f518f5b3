import BuiltInPlugins
import Doorbell
import HubCore

runCommandLine(plugins: builtInPlugins + [DoorbellPlugin.self], commands: builtInCommands)
