import BuiltInPlugins
import FoundationEssentials
@_private(sourceFile: "Release.swift") import HubCore

@testable import HouseImport

/// A folder of YAML, in each dialect, as a configuration, as a scenario and as a text from the page. No hub is started.
func readYAML(_ text: String) {
    for isLenient in [true, false] {
        guard let node = try? YAMLNode(edited: text, leniently: isLenient) else { continue }
        _ = (node.tidyText, node.orderedJSON)
    }
    guard let path = Scratch.layOut(text, main: "hubd.yaml") else { return }
    for dialect in [Loader.Dialect.pattern, .homeAssistant] {
        _ = try? Document(path: path, text: nil, dialect: dialect).root.written
    }
    _ = try? Setup(Release.readableParts(of: path).0, plugins: builtInPlugins)
    _ = try? Config.read(file: path) { config in
        var time = config.value("start", .time(now: fuzzersNow))
        _ = config.sections("steps").map { ScenarioStep($0, time: &time, entities: ["sensor.a"]) }
    }
}

/// Home Assistant's folder, through the whole of `hubd import home-assistant`.
func importHouse(_ text: String) {
    guard Scratch.layOut(text, main: "configuration.yaml") != nil else { return }
    Scratch.write([], as: "made/.keep")
    let report = try? HomeAssistantImport.run(
        from: "\(Scratch.folder)/house", to: "\(Scratch.folder)/made/hubd.yaml", ntfy: "http://localhost/topic",
        plugins: builtInPlugins)
    _ = (report?.text, report?.json)
}
