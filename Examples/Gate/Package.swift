// swift-tools-version: 6.0
import PackageDescription

// In a package of your own, write `.package(url: "…/hubd.git", branch: "main")` and the name "hubd".
let url = Context.environment["HUBD_URL"]
let hubd: Package.Dependency =
    url.map { .package(url: $0, revision: Context.environment["HUBD_REVISION"] ?? "main") }
    ?? .package(name: "hubd", path: "../..")
let name = url?.split(separator: "/").last.map { String($0.dropLast($0.hasSuffix(".git") ? 4 : 0)) } ?? "hubd"

let package = Package(
    name: "Gate",
    dependencies: [hubd],
    targets: [
        .target(
            name: "Gate",
            dependencies: [.product(name: "HubCore", package: name), .product(name: "PluginKit", package: name)]),
        .executableTarget(name: "gatehub", dependencies: ["Gate", .product(name: "BuiltInPlugins", package: name)]),
        .testTarget(
            name: "GateTests",
            dependencies: [
                "Gate", .product(name: "HubTesting", package: name),
                .product(name: "BuiltInPlugins", package: name),
            ]),
    ]
)
