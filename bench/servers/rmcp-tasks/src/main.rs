//! rmcp's tasks at their best: non-blocking pipes, and no router.

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, CreateTaskResult,
    GetTaskParams, GetTaskResult, ServerCapabilities, ServerConfig,
};
use rmcp::service::{RequestContext, RoleServer};
use rmcp::task_manager::{TaskManager, TaskOptions};
use rmcp::{ErrorData, ServerHandler, ServiceExt};
use workload::Add;

struct Server(TaskManager);

impl ServerHandler for Server {
    async fn call_tool(
        &self,
        call: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let Add { a, b } = serde_json::from_value(call.arguments.unwrap_or_default().into())
            .map_err(|error| ErrorData::invalid_params(error.to_string(), None))?;
        let sum = async move {
            Ok(CallToolResult::success(vec![ContentBlock::text(
                (a + b).to_string(),
            )]))
        };
        let task = self.0.spawn(TaskOptions::new(), |_| Box::pin(sum));
        Ok(CallToolResponse::Task(CreateTaskResult::new(task)))
    }

    async fn get_task(
        &self,
        params: GetTaskParams,
        _: RequestContext<RoleServer>,
    ) -> Result<GetTaskResult, ErrorData> {
        self.0.get_task(&params.task_id).map(GetTaskResult::new)
    }

    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(
            ServerCapabilities::builder()
                .enable_tools()
                .enable_tasks()
                .build(),
        )
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    workload::runtime()?.block_on(async {
        let running = Server(TaskManager::new()).serve(rmcp::transport::io::stdio_pipes());
        running.await?.waiting().await?;
        Ok(())
    })
}
