# Installs hushrun from a release, after checking it against the release's checksums.
#
#   .\install.ps1 [-From ADDRESS|FOLDER] [-To FOLDER] [-Server]
param(
    [string]$From,
    [string]$To = (Join-Path ([Environment]::GetFolderPath('LocalApplicationData')) 'Programs/hushrun'),
    [switch]$Server
)
$ErrorActionPreference = 'Stop'
$ProgressPreference = 'SilentlyContinue'

$stamped=''

function Fail([string]$Cause) { throw "hushrun: not installed: $Cause" }

if (-not $From -and $PSScriptRoot -and (Test-Path -LiteralPath (Join-Path $PSScriptRoot 'checksums.txt'))) { $From = $PSScriptRoot }
if (-not $From) { $From = $stamped }
if (-not $From) { Fail 'this release has no address of its own. Name one with -From' }
$From = $From.TrimEnd('/')
if ($From -like 'http://*' -and -not ([uri]$From).IsLoopback) { Fail 'http is for localhost alone. Use https' }

$program = if ($Server) { 'hushrun-server' } else { 'hushrun' }
$os = if ($IsLinux) { 'linux' } elseif ($IsMacOS) { 'darwin' } else { 'windows' }
$arch = $env:PROCESSOR_ARCHITECTURE
if ($os -ne 'windows') { $arch = [Runtime.InteropServices.RuntimeInformation]::OSArchitecture }
elseif ($env:PROCESSOR_ARCHITEW6432) { $arch = $env:PROCESSOR_ARCHITEW6432 }
$arch = "$arch".ToLowerInvariant() -replace '^x64$', 'amd64'
$binary = if ($os -eq 'windows') { "$program.exe" } else { $program }

$To = (New-Item -ItemType Directory -Force -Path $To).FullName
$work = (New-Item -ItemType Directory -Path (Join-Path $To ".hushrun.$([guid]::NewGuid())")).FullName

function Fetch([string]$Name) {
    $file = Join-Path $work $Name
    try {
        if ($From -match '^https?://') { Invoke-WebRequest -UseBasicParsing -TimeoutSec 300 -Uri "$From/$Name" -OutFile $file }
        else { Copy-Item -LiteralPath (Join-Path $From $Name) -Destination $file }
    } catch { Fail "couldn't get $From/${Name}: $($_.Exception.Message)" }
    $file
}

# FetchArchive gets and checks the program's archive, and returns its name if the release has one.
function FetchArchive([string]$Platform) {
    $entry = $listed | Where-Object { $_ -cmatch "^[0-9a-f]{64}  ${program}_[0-9A-Za-z.-]+_$Platform\.tar\.gz$" } | Select-Object -Last 1
    if (-not $entry) { return }
    $sum, $name = $entry -split '  '
    if ((Get-FileHash -Algorithm SHA256 -LiteralPath (Fetch $name)).Hash -ne $sum) { Fail "$From/$name doesn't match its checksum" }
    $name
}

try {
    $listed = Get-Content -LiteralPath (Fetch 'checksums.txt')
    # Most CI jobs run on Linux, and hushrun init needs the same version for them.
    if (-not $Server -and "${os}_$arch" -ne 'linux_amd64' -and -not $env:CI) {
        $linux = FetchArchive 'linux_amd64'
        if ($linux) { Move-Item -Force -LiteralPath (Join-Path $work $linux) -Destination (Join-Path $To $linux) }
    }
    $archive = FetchArchive "${os}_$arch"
    if (-not $archive) { Fail "$From/checksums.txt lists no $program for $os/$arch" }
    Push-Location -LiteralPath $work
    try { tar -xzof $archive } finally { Pop-Location }
    if ($LASTEXITCODE) { Fail "couldn't unpack $archive" }
    Move-Item -Force -LiteralPath (Join-Path $work $binary) -Destination (Join-Path $To $binary)
} finally {
    Remove-Item -Recurse -Force -LiteralPath $work
}
Write-Host "hushrun: installed $($archive -replace '\.tar\.gz$') in $To"
if (($env:PATH -split [IO.Path]::PathSeparator) -notcontains $To) { Write-Host "hushrun: add $To to PATH" }
