import BuiltInPlugins
import HubCore

runCommandLine(plugins: builtInPlugins, commands: builtInCommands)
