import BuiltInPlugins
import Gate
import HubCore

runCommandLine(plugins: builtInPlugins + [Homecomings.self], commands: builtInCommands)
