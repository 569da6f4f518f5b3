// swift-tools-version: 6.0
import PackageDescription

func library(_ name: String, in folder: String, pkgConfig: String, apt: String) -> Target {
    .systemLibrary(name: name, path: "Sources/\(folder)/\(name)", pkgConfig: pkgConfig, providers: [.apt([apt])])
}

/// The headers of a library that is loaded at its first use, and not linked. `on_demand.h` says how.
func headers(_ name: String, in folder: String) -> Target {
    .systemLibrary(name: name, path: "Sources/\(folder)/\(name)")
}

/// A part of PluginKit. Like a plugin it sees only what is public, so an outside package can do all that it does.
func kit(_ name: String, uses others: [String] = ["HubCore"], wraps libraries: [String] = [], in folder: String = "")
    -> Target
{
    .target(
        name: name, dependencies: (others + libraries).map { .target(name: $0) }, path: "Sources/PluginKit/\(name)",
        exclude: libraries.map { folder + $0 }, packageAccess: false)
}

/// A plugin may use the public API and PluginKit, but never another plugin.
func plugin(_ name: String, uses shared: [String] = [], wraps library: String? = nil, hasAssets: Bool = false) -> Target
{
    let libraries = library.map { [$0] } ?? []
    return .target(
        name: "\(name)Plugin",
        dependencies: (["HubCore", "Signals", "Services"] + shared + libraries).map { .target(name: $0) },
        path: "Sources/Plugins/\(name)", exclude: libraries + (hasAssets ? ["Assets"] : []), packageAccess: false,
        plugins: hasAssets ? ["EmbedAssets"] : nil)
}

let pluginKit = [
    kit("Signals"),
    kit("Services", uses: ["HubCore", "Sealing"]),
    kit("Drivers", uses: ["HubCore", "Signals", "Sealing", "Templates"], wraps: ["CGPIO"], in: "GPIO/"),
    kit("Bluetooth", uses: ["HubCore", "CSystemd"], wraps: ["CBluetooth"]),
    kit("ESPHomeAPI", uses: ["HubCore", "Sealing"], wraps: ["CProtobuf"]),
    kit("Zeroconf", uses: ["HubCore", "CSystemd"]),
    kit("Lockouts", uses: ["HubCore", "Sealing"]),
    kit("QRCodes", wraps: ["CQREncode"]),
    kit("WebServer", uses: ["HubCore", "Sealing", "Services"], wraps: ["CMicroHTTPD"]),
    kit("HTTPClient", uses: ["HubCore", "Templates"], wraps: ["CCurl"]),
    kit("Templates", uses: ["HubCore", "CLinux", "Services"], wraps: ["CPCRE2"]),
    kit("Sealing", uses: [], wraps: ["CCrypto", "CSodium"]),
]

let plugins = [
    plugin("People", uses: ["QRCodes", "Sealing"]),
    plugin("Geofence"),
    plugin("Beacon", uses: ["Bluetooth", "Drivers", "Sealing"]),
    plugin("Arrival"),
    plugin("Garage", uses: ["Bluetooth", "Drivers", "Lockouts", "Sealing"]),
    plugin("DoorSensor", uses: ["Drivers"]),
    plugin("Distance", uses: ["Drivers"]),
    plugin("EngineSound", uses: ["Drivers"], wraps: "CSound"),
    plugin("Lights", uses: ["Drivers"]),
    plugin("MQTTEntities", uses: ["Drivers", "Lockouts", "Sealing", "Templates"]),
    plugin("ESPHome", uses: ["Bluetooth", "Drivers", "ESPHomeAPI", "Templates", "Zeroconf"]),
    plugin("Automations", uses: ["Templates"]),
    plugin("HomeAssistant"),
    plugin("HomeKit", uses: ["CCrypto", "CSodium", "Drivers", "QRCodes", "Sealing", "Zeroconf"]),
    plugin("Web", uses: ["Lockouts", "QRCodes", "Sealing", "WebServer"], hasAssets: true),
    plugin("HomeAssistantAPI", uses: ["Templates", "WebServer"]),
    plugin("Notify", uses: ["HTTPClient", "Sealing"]),
    plugin("Helpers", uses: ["Templates"]),
    plugin("Groups"),
    plugin("Energy", uses: ["Templates"]),
    plugin("Calendars", uses: ["HTTPClient", "Templates"], wraps: "CICal"),
    plugin("Rest", uses: ["HTTPClient", "Templates"]),
    plugin("Weather", uses: ["HTTPClient", "Templates"]),
    plugin("Meters", uses: ["Templates"]),
    plugin("Thermostat", uses: ["Templates"]),
    plugin("OutsideCommands", uses: ["CLinux", "HTTPClient", "Templates"]),
    plugin("Cameras", uses: ["HTTPClient"]),
    plugin("History"),
    plugin("CheckIn"),
    plugin("Health"),
    plugin("RemoteRelay", uses: ["Drivers"]),
]

let package = Package(
    name: "hubd",
    products: [
        .executable(name: "hubd", targets: ["hubd"]),
        .library(name: "HubCore", targets: ["HubCore"]),
        .library(name: "PluginKit", targets: pluginKit.map(\.name)),
        .library(name: "HubTesting", targets: ["HubTesting"]),
        .library(name: "BuiltInPlugins", targets: ["BuiltInPlugins"]),
    ],
    targets: plugins + pluginKit + [
        .executableTarget(name: "hubd", dependencies: ["HubCore", "BuiltInPlugins"]),
        .target(
            name: "HubCore",
            dependencies: ["CLinux", "CMosquitto", "CSQLite", "CYaml", "Sealing"],
            exclude: [
                "Host/System/CLinux", "Host/System/CSystemd", "Host/MQTT/CMosquitto",
                "Host/Store/CSQLite", "Host/YAML/CYaml",
            ]),
        .target(name: "HubTesting", dependencies: ["HubCore"]),
        .target(
            name: "HouseSetup", dependencies: ["HubCore", "Bluetooth", "Sealing", "Services"], path: "Sources/Setup"),
        .target(name: "HouseImport", dependencies: ["HubCore", "Services"], path: "Sources/Import"),
        .target(
            name: "BuiltInPlugins",
            dependencies: ["HubCore", "HouseImport", "HouseSetup"] + plugins.map { .target(name: $0.name) }),
        .plugin(name: "EmbedAssets", capability: .buildTool()),
        .executableTarget(
            name: "hubd-simulate", dependencies: ["BuiltInPlugins", "Drivers", "ESPHomeAPI", "Signals", "StandIns"],
            path: "Simulation"),
        .executableTarget(
            name: "hubd-bench", dependencies: ["HubCore", "Bluetooth", "BeaconPlugin"], path: "Benchmarks/Radio"),

        .target(name: "StandIns", dependencies: ["HubCore", "Drivers", "ESPHomeAPI"], path: "Tests/StandIns"),
        .testTarget(name: "HubCoreTests", dependencies: ["HubCore", "HubTesting", "BuiltInPlugins"]),
        .testTarget(
            name: "PluginTests",
            dependencies: [
                "HubTesting", "BuiltInPlugins", "GaragePlugin", "BeaconPlugin", "EngineSoundPlugin", "HistoryPlugin",
                "HomeKitPlugin", "Services",
                "Signals", "Templates",
                "Bluetooth", "Drivers", "ESPHomeAPI", "Sealing", "StandIns",
            ]),
        .testTarget(name: "EndToEndTests", dependencies: ["HubCore"]),

        .systemLibrary(name: "CLinux", path: "Sources/HubCore/Host/System/CLinux"),
        library("CMosquitto", in: "HubCore/Host/MQTT", pkgConfig: "libmosquitto", apt: "libmosquitto-dev"),
        library("CSQLite", in: "HubCore/Host/Store", pkgConfig: "sqlite3", apt: "libsqlite3-dev"),
        library("CYaml", in: "HubCore/Host/YAML", pkgConfig: "yaml-0.1", apt: "libyaml-dev"),
        library("CGPIO", in: "PluginKit/Drivers/GPIO", pkgConfig: "libgpiod", apt: "libgpiod-dev"),
        library("CBluetooth", in: "PluginKit/Bluetooth", pkgConfig: "bluez", apt: "libbluetooth-dev"),
        headers("CSystemd", in: "HubCore/Host/System"),
        headers("CProtobuf", in: "PluginKit/ESPHomeAPI"),
        headers("CCurl", in: "PluginKit/HTTPClient"),
        headers("CMicroHTTPD", in: "PluginKit/WebServer"),
        library("CQREncode", in: "PluginKit/QRCodes", pkgConfig: "libqrencode", apt: "libqrencode-dev"),
        headers("CICal", in: "Plugins/Calendars"),
        headers("CSound", in: "Plugins/EngineSound"),
        library("CPCRE2", in: "PluginKit/Templates", pkgConfig: "libpcre2-8", apt: "libpcre2-dev"),
        library("CCrypto", in: "PluginKit/Sealing", pkgConfig: "libcrypto", apt: "libssl-dev"),
        library("CSodium", in: "PluginKit/Sealing", pkgConfig: "libsodium", apt: "libsodium-dev"),
    ]
)

// It links only with libFuzzer, so it exists only under `make fuzz`.
if Context.environment["HUBD_FUZZ"] != nil {
    package.targets.append(
        .executableTarget(
            name: "hubd-fuzz", dependencies: ["BuiltInPlugins", "HubTesting", "StandIns"], path: "Tests/Fuzz",
            exclude: ["house.yaml", "served.yaml", "run.py", "seeds.py"]))
}
