import Foundation
import PackagePlugin

/// Turns the files in a target's `Assets` into string literals. `.embedInCode` would take minutes to compile.
@main
struct EmbedAssets: BuildToolPlugin {
    private static let script = """
        output=$1; shift
        {
            echo 'let assetsInBase64: [String: StaticString] = ['
            for file in "$@"; do echo "\\"${file##*/}\\": \\"$(base64 -w0 "$file")\\","; done
            echo ']'
        } > "$output"
        """

    func createBuildCommands(context: PluginContext, target: any Target) throws -> [Command] {
        let folder = context.package.directoryURL.appending(path: "Sources/Plugins/Web/Assets")
        let files = try FileManager.default.contentsOfDirectory(at: folder, includingPropertiesForKeys: nil)
        let output = context.pluginWorkDirectoryURL.appending(path: "Assets.swift")
        return [
            .buildCommand(
                displayName: "Embedding the web page", executable: URL(filePath: "/bin/sh"),
                arguments: ["-ec", Self.script, "embed", output.path] + files.map(\.path).sorted(), inputFiles: files,
                outputFiles: [output])
        ]
    }
}
